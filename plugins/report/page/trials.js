// Trials one by one, and the workers' time.

function trialTable(step) {
  const column = (title, value, show = setting, style = "number") => ({ title, value, style, show: (trial) => show(value(trial)) });
  const scores = step.objectives.map(({ name }, i) => column(name, (trial) => trial.scores?.[i], score));
  const some = (key) => step.records.some((trial) => trial[key] != null);
  const columns = [
    column("trial", (trial) => trial.id, String, ""),
    column("status", (trial) => trial.status, badge, ""),
    ...scores,
    column("epochs", (trial) => trial.epochs),
    column("time", (trial) => trial.seconds, duration),
    some("macs") && column("MACs", (trial) => trial.macs, (count) => abbreviated(count)),
    ...shortKeys(step.keys).map((key, i) => ({ ...column(key, (trial) => trial.values[i]), hint: step.keys[i] })),
    some("cause") && column("cause", (trial) => trial.cause, (cause) => cause, "prose"),
  ].filter(Boolean);
  const counts = Object.entries(step.trials_by_status).filter(([, count]) => count).map(([status, count]) => `${count} ${status}`);
  const order = { by: scores[0] ?? columns[0], descending: step.objectives[0]?.maximize };
  return card("Trials", `${counts.join(", ")}. Click a heading to sort.`, sortableTable(columns, step.records, order), true);
}

function failureCauses(step) {
  const causes = new Map();
  for (const { id, status, cause } of step.records) {
    if (status !== "failed") continue;
    if (!causes.has(cause)) causes.set(cause, []);
    causes.get(cause).push(id);
  }
  if (!causes.size) return null;
  const commonest = [...causes].sort((a, b) => b[1].length - a[1].length).slice(0, 5);
  const columns = [
    { title: "trials", show: ([, ids]) => ids.slice(0, 6).join(", ") + (ids.length > 6 ? ` and ${ids.length - 6} more` : "") },
    { title: "cause", style: "prose", show: ([cause]) => cause },
  ];
  const explanation = causes.size > commonest.length ? "The commonest causes; the table of trials has all." : "";
  return card("Failures", explanation, table(columns, commonest, "compact"), true);
}

function timeline() {
  const end = Math.max(task.seconds, 0.001);
  const lanes = [];
  const traces = steps.filter((step) => step.turns.length).map((step, order) => {
    const bars = [];
    for (const [start, stop, trials, host] of step.turns) {
      let lane = lanes.find((other) => other.host === host && other.free <= start);
      if (!lane) lanes.push((lane = { host, position: lanes.length }));
      lane.free = stop;
      // Turns too short to be seen share a bar.
      if (lane.step === step && stop - lane.bar.start < end / 300) {
        lane.bar.stop = stop;
        lane.bar.trials.push(...trials);
      } else {
        lane.step = step;
        bars.push((lane.bar = { start, stop, trials: [...trials], lane: lane.position }));
      }
    }
    const who = ({ trials }) => (trials.length > 8 ? counted(trials.length, "turn") : `trial ${trials.join(", ")}`);
    return {
      type: "bar",
      orientation: "h",
      name: literal(step.name),
      base: bars.map((bar) => bar.start),
      x: bars.map((bar) => bar.stop - bar.start),
      y: bars.map((bar) => bar.lane),
      width: 0.7,
      hovertext: bars.map((bar) => `${literal(step.name)}: ${who(bar)}, ${duration(bar.stop - bar.start)}`),
      hoverinfo: "text",
      marker: { color: SERIES[order % SERIES.length], line: { color: color("card"), width: 0.6 } },
    };
  });
  if (!traces.length) return null;
  const names = lanes.map(({ host, position }) => `${host || "worker"} ${position + 1}`);
  const layout = { barmode: "overlay", showlegend: true, xaxis: axis("seconds", { range: [0, end] }), yaxis: namedAxis("", names, { autorange: "reversed" }) };
  const explanation = "A bar is one turn of training; the ranks of a turn share it. Time between runs is left out.";
  return card("Workers", explanation, chart(traces, layout, 110 + Math.min(500, 30 * lanes.length)), true);
}

