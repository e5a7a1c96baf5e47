// Finding and making elements. Strings become text; only the library's own sections are markup.

/** @import { Mistake, Section } from "./api.js" */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no #${id}`);
  return element;
}

/** @param {string} id */
export const box = (id) => find(id, HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} Name
 * @param {Name} name
 * @param {Partial<HTMLElementTagNameMap[Name]>} properties
 * @param {(Node | string)[]} children
 */
export function make(name, properties = {}, ...children) {
  const element = document.createElement(name);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/**
 * One of a group of radio buttons.
 * @param {string} name
 * @param {string} value
 * @param {string} label
 */
export const choice = (name, value, label) =>
  make("label", {}, make("input", { type: "radio", name, value }), label);

/**
 * Says which side of a comparison something belongs to, and of which scenario if they differ.
 * Nothing if there is only one.
 * @param {number} index
 * @param {{title: string}[]} sides
 */
export function badge(index, sides) {
  if (sides.length < 2) return "";
  const title = sides[0].title === sides[1].title ? "" : `: ${sides[index].title}`;
  const className = `badge ${index === 0 ? "pinned" : ""} ${title ? "named" : ""}`;
  return make("span", { className }, `${index === 0 ? "Pinned" : "Current"}${title}`);
}

/** @param {string} text */
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Sets what stands between backticks as code. @param {string} text */
export const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? make("code", {}, part) : part));

/** @param {string[]} verdict */
export const sentences = (verdict) =>
  verdict.map((sentence) => make("p", { className: sentence.startsWith("Fix: ") ? "fix" : "" }, ...withCode(sentence)));

/** A paragraph for the cause, and one for any help. @param {Mistake} mistake */
export const explained = ({ message, help }) => [
  make("p", {}, make("b", {}, ...withCode(capitalized(message)))),
  ...(help ? [make("p", {}, ...withCode(capitalized(help)))] : []),
];

/** @param {Section} section */
export const section = ({ html }) => make("div", { className: "report", innerHTML: html });
