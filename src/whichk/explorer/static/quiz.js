// The quiz: set questions, and rounds of guessing k on fresh data. A reload carries on where it was.

import { ask, Lane } from "./api.js";
import { $, element } from "./dom.js";

const MOST_GUESSED = 8;
const guessing = new Lane($("#guess .problem"), $("#clues"));
const revealing = new Lane($("#guess .problem"));
const progress = JSON.parse(sessionStorage.getItem("quiz")) ?? {
  question: 0,
  answers: [], // the index of each one given
  round: undefined, // its number from 0, its seed, and the k that was guessed
  points: [], // whether each guess was right
};
let questions, seeds;

const score = (outcomes) => `Score: ${outcomes.filter(Boolean).length} of ${outcomes.length}`;

function record(changes) {
  sessionStorage.setItem("quiz", JSON.stringify(Object.assign(progress, changes)));
}

export function start(setup) {
  questions = setup.questions;
  seeds = setup.ranges.seed[1];
  const goTo = (changes) => {
    record(changes);
    showQuestion();
    $("#question").focus();
  };
  $("#next").onclick = () => goTo({ question: progress.question + 1 });
  $("#retry").onclick = () => goTo({ question: 0, answers: [] });
  $("#reload-round").onclick = showRound;
  $("#next-round").onclick = () => {
    record({ round: undefined });
    showRound();
    $("#guess-title").focus();
  };
  showQuestion();
}

export function enter(asked) {
  const part = asked === "guess" ? asked : "questions";
  for (const article of document.querySelectorAll("#quiz article")) article.hidden = article.id !== part;
  if (part === "guess" && !$("#guesses").children.length) showRound();
  return part;
}

function showQuestion() {
  const { question, answers, page } = questions[progress.question];
  const marks = progress.answers.map((chosen, i) => Boolean(questions[i].answers[chosen].right));
  const [chosen, isLast] = [answers[progress.answers[progress.question]], marks.length === questions.length];
  const classes = questions.map((_, i) => (i >= marks.length ? "" : marks[i] ? "right" : "wrong"));
  $("#question-number").textContent = `Question ${progress.question + 1} of ${questions.length}`;
  $("#score").textContent = score(marks);
  $("#marks").replaceChildren(...classes.map((className) => element("i", { className })));
  $("#question").textContent = question;
  $("#answers").replaceChildren(...answers.map((answer, i) => answerButton(answer, i, chosen)));
  $("#next").hidden = !chosen || isLast;
  $("#retry").hidden = !marks.length;
  $("#remark").replaceChildren();
  if (!chosen) return;
  const reading = element("a", { href: `#/guide/${page}` }, "Read about it in the guide");
  $("#remark").append(element("b", {}, chosen.right ? "Right. " : "Not quite. "), reading, ".");
  if (isLast) {
    const total = ` You got ${marks.filter(Boolean).length} of ${marks.length}. Now `;
    $("#remark").append(total, element("a", { href: "#/quiz/guess" }, "guess k from the plots"), ".");
  }
}

function answerButton(answer, index, chosen) {
  const onclick = () => {
    record({ answers: [...progress.answers, index] });
    showQuestion();
    $($("#next").hidden ? "#retry" : "#next").focus();
  };
  const button = element("button", { onclick, disabled: Boolean(chosen) }, answer.text);
  if (chosen) button.append(element("small", {}, answer.why));
  if (chosen && (answer.right || answer === chosen)) {
    button.className = answer.right ? "right" : "wrong";
    button.prepend(element("b", { role: "img", ariaLabel: button.className }, answer.right ? "✓" : "✗"));
  }
  return button;
}

function showRound() {
  record({ round: progress.round ?? { number: progress.points.length, seed: Math.floor(Math.random() * seeds) } });
  const { number, seed, guessed } = progress.round;
  $("#round").textContent = `Round ${number + 1}`;
  $("#guess-score").textContent = score(progress.points);
  $("#next-round").hidden = true;
  for (const part of ["#clues", "#guess-remark", "#revealed", "#guesses"]) $(part).replaceChildren();
  guessing.run(async (signal) => {
    $("#clues").replaceChildren(...(await ask("/api/demos/guess", { query: { seed }, signal })).figures);
    for (let k = 1; k <= MOST_GUESSED; k++) $("#guesses").append(element("button", { onclick: () => guess(k) }, k));
    if (guessed) guess(guessed);
  });
}

function guess(k) {
  const { round } = progress;
  record({ round: { ...round, guessed: k } });
  for (const button of $("#guesses").children) button.disabled = true;
  revealing.run(async (signal) => {
    const { right, finding, about, figures } = await ask("/api/demos/reveal", { query: { seed: round.seed }, signal });
    record({ points: [...progress.points.slice(0, round.number), right.includes(k)] });
    $("#guesses").children[k - 1].className = "wrong";
    for (const answer of right) $("#guesses").children[answer - 1].className = "right";
    $("#guess-remark").textContent = `${right.includes(k) ? "Right." : `Not ${k}.`} ${finding}`;
    $("#guess-score").textContent = score(progress.points);
    $("#revealed").replaceChildren(...figures, element("p", { className: "aside beside" }, about));
    $("#next-round").hidden = false;
    $("#next-round").focus();
  });
}
