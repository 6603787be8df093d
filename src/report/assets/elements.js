// Elements and numbers. A string only ever becomes a text node or an attribute, and never markup.
const data = JSON.parse(document.getElementById("data").textContent);

function fill(node, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  return replace(node, children);
}

/** Children may be nested in arrays. Those that are false or missing are left out. */
function replace(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

const html = (tag, properties = {}, ...children) => fill(document.createElement(tag), properties, children);
const svg = (tag, properties = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

/** Keeps right-to-left text from reordering what is around it. */
const theirs = (text) => html("bdi", {}, text);
const hint = (...text) => html("p", { class: "hint" }, text);
const card = (name, title, ...content) => html("section", { class: "card", id: name }, html("h2", {}, title), content);
const facts = (kind, pairs) =>
  html("dl", { class: kind }, pairs.filter(Boolean).map(([name, value]) =>
    html("div", {}, html("dt", {}, name), html("dd", {}, value))));
const bar = (fraction) => html("span", { class: "bar" }, html("i", { style: `width:${100 * Math.abs(fraction)}%` }));

const whole = (value) => value.toLocaleString("en-US");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (value, digits = 1) => `${(100 * value).toFixed(digits)}%`;
const signed = (value) => value.toFixed(2).replace("-", "−");

function number(value, digits = 4) {
  if (value === null) return "∞";
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e9)) return value.toExponential(digits - 1).replace(/\.?0+e/, "e");
  return value.toLocaleString("en-US", { maximumSignificantDigits: digits }).replace("-", "−");
}

function showPage(kicker, title, lead, ...content) {
  document.title = `${title} · rankfold`;
  document.body.append(
    html("header", {}, html("div", {}, html("p", { class: "kicker" }, kicker), html("h1", {}, theirs(title))), lead),
    html("main", {}, content),
    html("footer", {}, `Made by rankfold ${data.version}. This file is complete, and uses no network.`));
}
