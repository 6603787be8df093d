// The selected topic.
const marked = (pieces) => pieces.map((piece, at) => (at % 2 ? html("mark", {}, piece) : piece));

function notices(topic) {
  const { handful, duplicate, poles } = data.topics[topic];
  const notice = (title, ...text) => html("div", { class: "notice" }, html("b", {}, title), " ", text);
  const weight = handful &&
    `${counted(handful.documents, "document")} of ${whole(data.documents)} ${handful.documents === 1 ? "holds" : "hold"} ${percent(handful.share, 0)} of its weight.`;
  const repeats = poles.filter((pole) => pole.passage).map(({ passage, documents }) =>
    notice("This looks like a signature or boilerplate, not a subject.", weight && `${weight} `,
      `${passage.copies} of its ${documents.length} top documents repeat this passage word for word:`,
      html("blockquote", { dir: "auto" }, marked(passage.excerpt))));
  return [
    repeats,
    handful && !repeats.length && notice("It rests on a handful of documents.", weight, " It describes them, and not the corpus."),
    duplicate && notice(`It is nearly the same as topic ${duplicate.of + 1}.`,
      `Their terms have a cosine of ${signed(duplicate.cosine)}, so a smaller k may serve as well. `,
      duplicate.of < data.topics.length && html("button", { class: "link", onclick: () => showTopic(duplicate.of) }, "Show it")),
  ];
}

function termBars({ terms, orders }, step, scale) {
  if (terms.length === 0) return hint("No term has this sign.");
  return html("ol", { class: "terms" }, orders[step].map((at) => terms[at]).map(([name, weight, share]) =>
    html("li", { class: name === selection.term ? "found" : "", title: `${name}: weight ${number(weight, 3)}` },
      html("span", { class: "name" }, theirs(name)), bar(weight / scale), html("span", { class: "own" }, percent(share, 0)))));
}

function documentList({ documents }) {
  if (documents.length === 0) return hint("No document has this sign.");
  return html("ol", { class: "documents", tabindex: 0, "aria-label": "Top documents" }, documents.map(({ id, weight, group, excerpt }) =>
    html("li", {},
      html("div", {}, html("span", { class: "id" }, theirs(id)), group && html("span", { class: "group" }, theirs(group)),
        html("span", { class: "weight", title: "Its weight in this topic" }, number(weight, 3))),
      excerpt && html("p", { dir: "auto" }, marked(excerpt)))));
}

function groupView(topic) {
  const format = isSvd ? signed : (value) => `${number(Math.round(1e4 * value) / 100, 2)}%`;
  const { dated, rows } = data.groups;
  if (dated) {
    const xs = rows.flatMap(({ documents }, at) => (documents > 0 ? [at] : []));
    const values = xs.map((at) => rows[at].mean[topic]);
    return [html("h3", {}, "Over time"), lineChart({ xs, xName: "period", xLabel: (at) => rows[at].name,
      series: [{ name: isSvd ? "mean cosine" : "share", values, format, fromZero: true }] })];
  }
  const ranked = rows.map(({ name, mean }) => [name, mean[topic]]).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1])).slice(0, 5);
  return [html("h3", {}, "Strongest in"), html("ol", { class: "terms wide" }, ranked.map(([name, value]) =>
    html("li", { class: value < 0 ? "opposite" : "" }, html("span", { class: "name" }, theirs(name)), bar(value / (ranked[0][1] || 1)),
      html("span", { class: "own" }, format(value)))))];
}

function topicView() {
  const view = html("section", { class: "card", id: "topic", tabindex: -1, "aria-label": "The selected topic" });
  const charts = [html("div"), html("div")];
  const slider = html("input", { type: "range", id: "relevance", min: 0, max: data.topics[0].poles[0].orders.length - 1, value: 0,
    "aria-label": "Rank terms from frequent to distinctive", oninput: drawTerms });
  const sliderRow = html("label", { class: "slider" }, "frequent", slider, "distinctive");

  function drawTerms() {
    const { poles } = data.topics[selection.topic];
    const scale = Math.max(...poles.map(({ terms }) => Math.abs(terms[0]?.[1] ?? 0)));
    poles.forEach((pole, at) => replace(charts[at], termBars(pole, slider.valueAsNumber, scale)));
  }

  function draw() {
    const { share, leads, coherence, stability, sigma, poles } = data.topics[selection.topic];
    const termsHeading = (text) => html("h3", {}, text, html("span", { title: "This topic's share of the term" }, "its share"));
    const documents = (at) => [html("h3", {}, "Top documents"), documentList(poles[at])];
    const groups = data.groups && groupView(selection.topic);
    const pole = (at) => html("div", { class: at ? "opposite" : "" }, termsHeading(at ? "Negative pole" : "Positive pole"), charts[at], documents(at));
    // The first topic of an SVD often has only one pole.
    const hasTwoPoles = isSvd && poles[1].terms.length + poles[1].documents.length > 0;
    view.setAttribute("style", isSvd ? "" : hueOf(selection.topic));
    replace(view,
      html("h2", {}, badge(selection.topic), html("span", {}, theirs(termsOf(selection.topic, 4).join(" · ")),
        isSvd && poles[1].terms.length > 0 && html("span", { class: "against" }, " against ", theirs(termsOf(selection.topic, 4, 1).join(" · "))))),
      facts("measures", [
        isSvd && ["singular value", number(sigma)],
        [isSvd ? "of the energy" : "of the corpus", percent(share)],
        [leads === 1 ? "document has it as its main topic" : "documents have it as their main topic", whole(leads)],
        coherence !== undefined && ["coherence (NPMI)", signed(coherence)],
        stability !== undefined && ["stability", signed(stability)],
      ]),
      notices(selection.topic),
      hasTwoPoles
        ? [sliderRow, html("div", { class: "columns" }, pole(0), pole(1)), groups]
        : html("div", { class: "columns uneven" },
          html("div", {}, termsHeading("Terms"), sliderRow, charts[0], groups), html("div", {}, documents(0))),
      !data.quotes && hint("Give the report its corpus to read the documents here: --corpus on the command line, or texts= in Python."),
      !data.settings.named && hint("The terms are column numbers. To name them, fit with --vocabulary, or use to_model(terms) in Python."));
    drawTerms();
  }

  selection.listeners.push(draw);
  return view;
}
