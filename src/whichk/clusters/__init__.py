"""What the clusters at one k are like: their profiles, their rows, and the columns left out of them."""
