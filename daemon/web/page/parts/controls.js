// Controls. Each shows a parameter of the address and changes it, so none has a state that Back could leave behind.

import { change, parameter } from "../core/address.js";
import { h } from "../core/dom.js";
import { prose } from "./blocks.js";

/** @param {string} name @param {string} label @param {Changes} [also] what else changes with it */
export function searchBox(name, label, also) {
  return h("input", { type: "search", name, "data-key": name, placeholder: label, "aria-label": label,
    value: parameter(name) || "", oninput: ({ target }) => change({ ...also, [name]: target.value.trim() }) });
}

/**
 * @param {string} name @param {string} label @param {string[][]} options each a value and its text
 * @param {string | null} chosen @param {Changes} [also]
 */
export function choice(name, label, options, chosen, also) {
  return h("select", { name, "data-key": name, "aria-label": label,
    onchange: ({ target }) => change({ ...also, [name]: target.value }) },
  options.map(([value, text]) => h("option", { value, "data-key": value, selected: value === (chosen || "") }, text)));
}

/**
 * @param {string} name @param {Content} label @param {boolean} isChecked
 * @param {(isChecked: boolean) => Changes} changes @param {string} [whyDisabled]
 */
export function checkbox(name, label, isChecked, changes, whyDisabled) {
  return h("label", { "data-key": name, class: whyDisabled && "muted", title: whyDisabled },
    h("input", { type: "checkbox", name, checked: isChecked, disabled: Boolean(whyDisabled),
      onchange: ({ target }) => change(changes(target.checked)) }), " ", label);
}

/** @param {string} label @param {() => void} press @param {boolean} [isDisabled] */
export function button(label, press, isDisabled) {
  return h("button", { type: "button", "data-key": label, disabled: isDisabled, onclick: press }, label);
}

/** Something that the daemon is asked to do. Its view is refreshed when it begins and when it ends. */
export function action() {
  let isRunning = false, problem = "";

  /** @param {() => Promise<unknown>} work */
  async function run(work) {
    isRunning = true;
    problem = "";
    change({});
    await work().catch(error => (problem = error.message));
    isRunning = false;
    change({});
  }

  return {
    /** @param {string} label @param {() => Promise<unknown>} work @param {boolean} [isDisabled] */
    button: (label, work, isDisabled) => button(label, () => isRunning || run(work), isRunning || isDisabled),
    /** @param {string} whileRunning @param {Content} [otherwise] */
    status: (whileRunning, otherwise) => h("span", { role: "status", class: problem ? "bad" : "muted" },
      isRunning ? whileRunning : prose(problem) || otherwise),
  };
}
