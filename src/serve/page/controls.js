// The sliders and choices. A value that is not among a control's own is added, never rounded.

/** @import { Control } from "./api.js" */
import { capitalized, choice, find, make, withCode } from "./dom.js";

/**
 * @typedef {(name: string, value: string) => void} OnChange
 * @typedef {{element: HTMLElement, show: (control: Control) => void}} Widget
 */

/** @type {Record<string, number>} */
const SECONDS = { ns: 1e-9, us: 1e-6, ms: 1e-3, s: 1, min: 60, h: 3600, d: 86400 };

/** Orders the stops of a slider. @param {string} value */
const size = (value) =>
  value === "unlimited" ? Infinity : parseFloat(value) * (SECONDS[value.replace(/^[\d.]+/, "")] ?? 1);

/**
 * @param {string} name
 * @param {string} label
 * @param {string} usual its stops, with spaces between
 * @param {OnChange} onChange
 * @returns {Widget}
 */
function slider(name, label, usual, onChange) {
  let stops = usual.split(" ");
  const input = make("input", { id: name, type: "range", min: "0", value: "0" });
  const readout = make("span", { ariaHidden: "true" }, "–");
  const tell = (/** @type {string} */ value) => {
    readout.textContent = input.ariaValueText = value.replace(/(\d)([a-z])/, "$1 $2") || "–";
  };
  input.addEventListener("input", () => {
    tell(stops[input.valueAsNumber]);
    onChange(name, stops[input.valueAsNumber]);
  });
  return {
    element: make("div", { className: "slider" }, make("label", { htmlFor: name }, label), readout, input),
    show({ value, is_locked }) {
      if (value && !stops.includes(value)) stops = [...usual.split(" "), value].sort((a, b) => size(a) - size(b));
      input.max = String(stops.length - 1);
      input.value = String(stops.indexOf(value));
      input.disabled = is_locked;
      tell(value);
    },
  };
}

/**
 * @param {string} name
 * @param {string} label
 * @param {string} usual its choices, with spaces between
 * @param {OnChange} onChange
 * @returns {Widget}
 */
function choices(name, label, usual, onChange) {
  const values = usual.split(" ");
  const row = make("div", { className: "choices" }, ...values.map((value) => choice(name, value, capitalized(value))));
  row.addEventListener("change", ({ target }) => target instanceof HTMLInputElement && onChange(name, target.value));
  return {
    element: make("fieldset", {}, make("legend", {}, label), row),
    show({ value, is_locked, barred, former }) {
      // An extra choice that stays is left in place, since it may have the focus.
      const wanted = new Set([...values, value, ...former]);
      for (const input of row.querySelectorAll("input")) if (!wanted.delete(input.value)) input.parentElement?.remove();
      row.append(...[...wanted].map((extra) => choice(name, extra, capitalized(extra))));
      for (const input of row.querySelectorAll("input")) {
        input.checked = input.value === value;
        input.disabled = is_locked || barred.includes(input.value);
      }
    },
  };
}

/**
 * Builds the controls, and returns the function that sets them. Given none, it disables them as they
 * last were.
 * @param {OnChange} onChange
 */
export function mount(onChange) {
  /** @type {[typeof slider, string, string, string][]} */
  const table = [
    [slider, "workers", "Workers", "1 2 3 4 5 6 8 10 12 16 20 24 32 48 64 100 200"],
    [choices, "ordering", "Ordering", "concurrent strict keyed partitioned"],
    [slider, "poison_rate", "Poison rate", "0% 0.01% 0.05% 0.1% 0.2% 0.5% 1% 2% 3% 5% 10% 20% 50% 100%"],
    [slider, "max_attempts", "Cap on attempts", "1 2 3 4 5 6 7 8 10 12 15 20 25 50 100 unlimited"],
    [choices, "backoff_kind", "Backoff", "none fixed linear exponential"],
    [slider, "backoff_base", "Backoff base", "10ms 50ms 100ms 250ms 500ms 1s 2s 5s 10s 30s 1min 5min 15min"],
    [choices, "wait", "Where the wait happens", "worker broker lease"],
  ];
  const all = find("controls", HTMLFieldSetElement);
  const widgets = table.map(([build, name, label, usual]) => {
    const { element, show } = build(name, label, usual, onChange);
    const note = make("p", { id: `${name}-note`, className: "note", hidden: true });
    (element.querySelector("[type=range]") ?? element).setAttribute("aria-describedby", note.id);
    element.append(note);
    all.append(element);
    return { name, show, note };
  });
  /** @type {Record<string, Control> | null} */
  let last = null;
  return (/** @type {Record<string, Control> | null} */ controls) => {
    all.disabled = !controls;
    last = controls ?? last;
    for (const { name, show, note } of widgets) {
      if (!last) continue;
      show(last[name]);
      note.replaceChildren(...withCode(last[name].note ?? ""));
      note.hidden = !last[name].note;
    }
  };
}
