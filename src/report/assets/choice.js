// The plot of choose-k.
const ks = data.score.map((_, i) => data.low + i);
const scoreCard = (name, title, explanation, format) =>
  card(name, title, hint(explanation),
    lineChart({ xs: ks, xName: "k", marked: data.recommended, series: [{ name: title, values: data[name], format }] }));

showPage("rankfold · choose-k", `Use ${counted(data.recommended, "topic")}`, html("p", { class: "lead" }, data.reason),
  html("div", { class: "halves" },
    scoreCard("score", "Score", "The other three together. The dashed line is the recommendation.", signed),
    scoreCard("held_out_error", "Held-out error",
      "What the topics of one half of the corpus fail to predict in the other. Lower is better.", (value) => number(value, 5)),
    scoreCard("stability", "Stability", "How alike the topics of the two halves are. Higher is better.", signed),
    scoreCard("coherence", "Coherence", "Whether a topic's top terms occur together (NPMI). Higher is better.",
      (value) => number(value, 3))));
