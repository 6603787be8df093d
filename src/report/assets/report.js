// The report as a whole.
function warnings() {
  const flagged = data.topics.map((_, topic) => topic).filter((topic) => flagsOf(topic).length > 0);
  const shown = flagged.slice(0, 4);
  return flagged.length > 0 && html("div", { class: "notice", id: "flags" },
    html("b", {}, `${counted(flagged.length, "topic")} to read with care`),
    shown.map((topic) => html("button", { onclick: () => showTopic(topic) }, badge(topic),
      html("span", {}, html("b", {}, theirs(labelOf(topic))), ` ${flagsOf(topic).join(", ")}`))),
    flagged.length > shown.length && `and ${flagged.length - shown.length} more, flagged in the list`);
}

showPage(`rankfold · topics by ${data.kind.toUpperCase()}`, data.title || "Topics", headlineFacts(),
  warnings(),
  html("div", { class: data.topics.length > 30 ? "overview crowded" : "overview" }, mapCard(), curveCard(), settingsCard()),
  html("div", { class: "explorer" }, topicList(), topicView()),
  data.groups && groupsCard());
selection.set({});
