// The quiz: set questions, and rounds of guessing k on fresh data.

import { ask, Lane } from "./api.js";
import { $, element } from "./dom.js";

const MOST_GUESSED = 8;
const guessing = new Lane($("#guess .problem"), $("#clues"));
const revealing = new Lane($("#guess .problem"));
const rounds = []; // whether each guess was right
let questions, marks, seeds, seed;

const score = (outcomes) => `Score: ${outcomes.filter(Boolean).length} of ${outcomes.length}`;

export async function start(setup) {
  questions = await ask("/quiz.json");
  seeds = setup.ranges.seed[1];
  $("#next").onclick = () => showQuestion().focus();
  $("#retry").onclick = () => restart().focus();
  $("#next-round").onclick = () => {
    showRound();
    $("#guess-title").focus();
  };
  restart();
}

export function enter(asked) {
  const part = asked === "guess" ? asked : "questions";
  for (const article of document.querySelectorAll("#quiz article")) article.hidden = article.id !== part;
  if (part === "guess" && !$("#clues").children.length) showRound();
  return part;
}

function restart() {
  marks = [];
  return showQuestion();
}

function showScore() {
  $("#score").textContent = score(marks);
  $("#retry").hidden = !marks.length;
  const classes = questions.map((_, i) => (i >= marks.length ? "" : marks[i] ? "right" : "wrong"));
  $("#marks").replaceChildren(...classes.map((className) => element("i", { className })));
}

/** Shows the next question, and returns its heading. */
function showQuestion() {
  const question = questions[marks.length];
  $("#question-number").textContent = `Question ${marks.length + 1} of ${questions.length}`;
  $("#question").textContent = question.question;
  $("#answers").replaceChildren(
    ...question.answers.map((chosen) => element("button", { onclick: () => answer(question, chosen) }, chosen.text)),
  );
  $("#remark").replaceChildren();
  $("#next").hidden = true;
  showScore();
  return $("#question");
}

function answer({ answers, page }, chosen) {
  marks.push(Boolean(chosen.right));
  answers.forEach((each, i) => {
    const button = Object.assign($("#answers").children[i], { disabled: true });
    button.append(element("small", {}, each.why));
    if (!each.right && each !== chosen) return;
    button.className = each.right ? "right" : "wrong";
    button.prepend(element("b", { role: "img", ariaLabel: button.className }, each.right ? "✓" : "✗"));
  });
  const isLast = marks.length === questions.length;
  $("#remark").append(
    element("b", {}, chosen.right ? "Right. " : "Not quite. "),
    element("a", { href: `#/guide/${page}` }, "Read about it in the guide"),
    ".",
  );
  if (isLast) {
    const total = ` You got ${marks.filter(Boolean).length} of ${marks.length}. Now `;
    $("#remark").append(total, element("a", { href: "#/quiz/guess" }, "guess k from the plots"), ".");
  }
  $("#next").hidden = isLast;
  showScore();
  $(isLast ? "#retry" : "#next").focus();
}

function showRound() {
  seed = Math.floor(Math.random() * seeds);
  $("#round").textContent = `Round ${rounds.length + 1}`;
  $("#guess-score").textContent = score(rounds);
  $("#next-round").hidden = true;
  for (const part of ["#guess-remark", "#revealed", "#guesses"]) $(part).replaceChildren();
  guessing.run(async (signal) => {
    $("#clues").replaceChildren(...(await ask("/api/demos/guess", { query: { seed }, signal })).figures);
    for (let k = 1; k <= MOST_GUESSED; k++) $("#guesses").append(element("button", { onclick: () => guess(k) }, k));
  });
}

function guess(k) {
  revealing.run(async (signal) => {
    const { true: truth, about, figures } = await ask("/api/demos/reveal", { query: { seed }, signal });
    const buttons = [...$("#guesses").children];
    rounds.push(k === truth);
    for (const button of buttons) button.disabled = true;
    buttons[k - 1].className = "wrong";
    buttons[truth - 1].className = "right";
    $("#guess-remark").textContent = `${k === truth ? "Right:" : `Not ${k}:`} the true k is ${truth}.`;
    $("#guess-score").textContent = score(rounds);
    $("#revealed").replaceChildren(...figures, element("p", { className: "aside beside" }, about));
    $("#next-round").hidden = false;
    $("#next-round").focus();
  });
}
