// The corpus, the settings and the fit.
const isSvd = data.kind === "svd";

function headlineFacts() {
  const scored = data.topics.filter((topic) => "coherence" in topic);
  const coherence = scored.reduce((sum, topic) => sum + topic.coherence, 0) / scored.length;
  return facts("headline", [
    ["documents", whole(data.documents)],
    ["terms", whole(data.terms)],
    ["topics", whole(data.k)],
    data.fit.kl ? ["divergence", number(data.fit.loss)] : ["energy explained", percent(data.fit.energy)],
    scored.length > 0 && ["mean coherence", signed(coherence)],
  ]);
}

function curveCard() {
  const { curve } = data.fit;
  const column = (at) => curve.map((point) => point[at]);
  if (isSvd) {
    return card("curve", "Spectrum", lineChart({ xs: column(0), xName: "topic", series: [
      { name: "singular value", values: column(1), format: number, fromZero: true },
      { name: "cumulative energy", values: column(2), format: (value) => `${number(100 * value, 3)}%`, fromZero: true },
    ] }));
  }
  const objective = { name: "objective", values: column(1), format: (value) => number(value, 6) };
  const rises = objective.values.some((value, at, all) => value - all[at - 1] > 0.05 * (all[0] - all.at(-1)));
  return card("curve", "Convergence", curve.length > 0 && !objective.values.includes(null)
    ? [lineChart({ xs: column(0), xName: "iteration", series: [objective] }), rises && hint("A rise is a step that overshot.")]
    : hint("This model has no record of its iterations."));
}

function settingsCard() {
  const { settings, fit } = data;
  const { text } = settings;
  const method = isSvd
    ? [settings.centered ? "centred SVD" : "SVD"]
    : ["NMF", fit.kl ? "KL" : "Frobenius", settings.penalized && "penalised"];
  const joined = (...parts) => parts.filter(Boolean).join(", ");
  const outcome = `${fit.converged ? "converged in" : "not converged after"} ${counted(fit.iterations, "iteration")}`;
  return card("settings", "Settings and accuracy", facts("settings", [
    ["Method", joined(...method)],
    ["Weights", settings.weighting ?? "as given"],
    text && ["Terms", joined(`${counted(text.stop_words, "stop word")} left out`,
      text.ngrams[1] > 1 && `${text.ngrams.join(" to ")} words`, text.stem && `${text.stem} stems`)],
    ["Solver", joined(settings.solver, settings.device, settings.precision, `seed ${settings.seed}`)],
    ["Tolerance", number(settings.tolerance)],
    ["Outcome", html("span", { class: fit.converged ? "good" : "bad" }, outcome)],
    isSvd ? ["Worst residual", number(fit.residual, 2)] : ["Error ‖X − WH‖", number(fit.error, 5)],
    data.empty_topics > 0 && ["Empty topics", whole(data.empty_topics)],
    data.topics.length < data.k - data.empty_topics && ["Shown", `the first ${data.topics.length} topics`],
  ]));
}
