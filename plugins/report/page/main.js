// The page as a whole.

const COSTS = [
  { key: "parameters", title: "parameters", show: (count) => abbreviated(count) },
  { key: "multiply_accumulates", title: "multiply-accumulates", show: (count) => abbreviated(count) },
  { key: "bytes", title: "size", show: (bytes) => abbreviated(bytes, "B") },
  { key: "latency_ms", title: "latency", show: (time) => (time == null ? "–" : `${rounded(time, time < 1 ? 2 : 3)} ms`) },
];
const baselineName = task.baseline?.step ?? "the original";

/** A step's figure against the baseline's, colored by whether it is better. */
function change(step, key, tag, suffix = "") {
  const value = step.against_baseline?.[key];
  if (value == null) return null;
  const isCost = COSTS.some((cost) => cost.key === key);
  const noise = key === "latency_ms" ? 0.1 : 0.005;
  const saving = Math.abs(1 - value) < noise ? 0 : 1 - value;
  const merit = isCost ? saving : step.best.maximize === false ? -value : value;
  const text = isCost ? `${value.toFixed(2)}×` : (value < 0 ? "−" : "+") + score(Math.abs(value));
  return element(tag, { class: merit > 0 ? "good" : merit < 0 ? "bad" : "" }, text + suffix);
}

function tiles() {
  const tile = (title, figure, remark) => element("div", { class: "card tile" }, note(title), element("strong", {}, figure), note(remark));
  const against = (step, key) => change(step, key, "span", ` against ${baselineName}`);
  const scored = steps.findLast((step) => step.best?.metric);
  const last = steps.findLast((step) => step.best);
  const split = scored?.best.test != null ? "test" : "validation";
  const total = (key) => steps.reduce((sum, step) => sum + step[key], 0);
  return grid(
    scored && tile(`${split} ${scored.best.metric}`, score(scored.best[split]), against(scored, split) ?? `after ${scored.name}`),
    COSTS.filter(({ key }) => last?.best[key] != null).map(({ key, title, show }) => tile(title, show(last.best[key]), against(last, key))),
    tile("time", duration(task.seconds), `${counted(total("trials"), "trial")}, ${counted(total("epochs"), "epoch")}`),
  );
}

function stepTable() {
  const figure = ({ key, title, show }) => ({ title, style: "number", show: (step) => [show(step.best?.[key]), change(step, key, "small")] });
  const columns = [
    { title: "step", show: (step) => [element("strong", {}, step.name), element("small", {}, step.type)] },
    { title: "status", show: (step) => badge(step.status) },
    { title: "time", style: "number", show: (step) => (step.seconds ? duration(step.seconds) : "–") },
    { title: "metric", show: (step) => step.best?.metric ?? "–" },
    ...["validation", "test"].map((key) => figure({ key, title: key, show: score })),
    ...COSTS.map(figure),
  ];
  const given = task.baseline && !task.baseline.step ? [{ name: "original", status: "given", best: task.baseline }] : [];
  const compared = steps.some((step) => step.against_baseline) ? `, against that of ${baselineName}` : "";
  const timed = steps.some((step) => step.best?.latency_ms) ? " Size and latency are the ONNX file's, for one sample on one core." : "";
  return card("Steps", `Each step's best model${compared}.${timed}`, table(columns, [...given, ...steps]), true);
}

function stepCards(step) {
  const charts = step.searches ? searchCards(step) : trainingCurves(step);
  const listed = step.records.length > (step.searches ? 0 : 1);
  return [...charts, layersBeforeAndAfter(step), failureCauses(step), listed && trialTable(step)];
}

function sections() {
  const diagnosed = steps.findLast((step) => step.diagnosis);
  const all = [];
  if (diagnosed) {
    const { samples, split, split_size: size } = diagnosed.diagnosis;
    const part = samples < size ? `${samples.toLocaleString("en")} of ` : "";
    const remark = `from ${diagnosed.name}, on ${part}${counted(size, `${split} sample`)}`;
    all.push({ title: "The model", remark, cards: diagnosisCards(diagnosed.diagnosis) });
  }
  for (const step of steps) {
    const remark = `${step.searches ? `${counted(step.trials, "trial")}, ` : ""}${counted(step.epochs, "epoch")}`;
    all.push({ title: step.name, remark, cards: stepCards(step) });
  }
  all.push({ title: "Timeline", remark: counted(task.runs, "run"), cards: [timeline()] });
  return all.filter(({ cards }) => cards.some(Boolean));
}

function showPage() {
  const parts = sections();
  const date = (time) => new Date(time * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const facts = [task.config, task.started && `started ${date(task.started)}`, task.status === "running" && task.updated && `as of ${date(task.updated)}`];
  document.title = `${task.task} · vega`;
  document.body.append(
    element("header", {},
      element("h1", {}, `Task ${task.task}`),
      badge(task.status),
      element("nav", {}, parts.map(({ title }, i) => element("a", { href: `#part-${i}` }, title))),
      note(facts.filter(Boolean).join(" · ")),
    ),
    task.error ? grid(element("div", { class: "card wide error" }, task.error)) : "",
    tiles(),
    grid(stepTable()),
    ...parts.map(({ title, remark, cards }, i) =>
      element("section", { id: `part-${i}` }, element("h2", {}, title, element("small", {}, remark)), grid(cards)),
    ),
    element("footer", {},
      task.model && note("The model is in ", element("code", {}, task.model)),
      note(`Written by vega ${task.vega}. Charts by plotly.js, under the MIT license.`),
    ),
  );
}

showPage();
