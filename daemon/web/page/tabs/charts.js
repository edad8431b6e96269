// A process's first tab: what the runtime has done over time, and what stands out.

import { askView } from "../core/api.js";
import { h } from "../core/dom.js";
import { otherAlerts } from "../parts/alerts.js";
import { CAUSES, findingsCard } from "../parts/evidence.js";
import { CPU, RUNTIME } from "../parts/history.js";
import { historyTab, openView } from "../parts/tab.js";

export const chartsTab = () => historyTab([...RUNTIME, CPU], async (process, alerts) => {
  const [jit, findings] = await Promise.all([openView(process, "jit", "light"), askView(process, "findings")]);
  return { below: [h("div.columns", {}, await jit.card(CAUSES), findings && findingsCard(findings)),
    otherAlerts(alerts)] };
});
