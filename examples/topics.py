"""Count the topics in short texts, from sentence embeddings or from TF-IDF.

    python examples/topics.py embeddings    # needs sentence-transformers; downloads a 90 MB model
    python examples/topics.py tfidf

The embeddings find the topics. TF-IDF cannot, in texts this short: README.md says why.
"""

import argparse
from pathlib import Path

import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score

import whichk


def embeddings(texts):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    return model.encode(texts, normalize_embeddings=True)


def tfidf(texts):
    return TfidfVectorizer(stop_words="english").fit_transform(texts)


def count_topics(table, vectorize):
    """Print how many topics whichk finds, and the most typical text of each."""
    texts = table["text"].to_list()
    result = whichk.choose_k(vectorize(texts))  # rows of unit length are compared by their cosine
    agreement = adjusted_rand_score(table["topic"], result.cut.labels)
    print(f"\n{len(texts)} texts on {table['topic'].n_unique()} topics. {result.headline}")
    print(f"Adjusted Rand index of the {result.cut.k} groups against the topics: {agreement:.2f}")
    for profile in result.profiles:
        print(f"{profile.size:5.0f}  {texts[profile.typical_rows[0]]}")
    return result


if __name__ == "__main__":
    vectorizers = {"embeddings": embeddings, "tfidf": tfidf}
    parser = argparse.ArgumentParser(description="Count the topics in topics.csv.")
    parser.add_argument("vectors", choices=vectorizers)
    vectorize = vectorizers[parser.parse_args().vectors]

    table = pl.read_csv(Path(__file__).with_name("topics.csv"))
    three = count_topics(table.filter(pl.col("topic").is_in(["baking", "astronomy", "football"])), vectorize)
    twenty = count_topics(table, vectorize)
