// The charts of one model: its training, its pruning, and where it errs.

function trainingCurves(step) {
  return [["scores", "Validation score", step.objectives[0]?.name], ["losses", "Training loss", "loss"]].map(([part, title, name]) => {
    const curves = step.curves.filter((curve) => curve[part].length > 1);
    if (!curves.length) return null;
    const traces = curves.map((curve, i) =>
      bundle([curvePoints(curve, curve[part])], {
        name: `model ${curve.id}`,
        mode: curve[part].length > 40 ? "lines" : "lines+markers",
        line: { color: i ? SERIES[i % SERIES.length] : color("accent"), width: 2 },
      }),
    );
    return card(title, "After each epoch.", chart(traces, { xaxis: epochAxis(curves[0].epochs), yaxis: axis(name) }, 240));
  });
}

function layersBeforeAndAfter(step) {
  if (!step.layers) return null;
  const hovertext = step.layers.map(({ name, channels, multiply_accumulates: cost }) =>
    `${literal(name)}<br>${channels.join(" → ")} channels<br>${cost.map((count) => abbreviated(count)).join(" → ")} multiply-accumulates`,
  );
  const bars = (measure, yaxis) =>
    ["before", "after"].map((name, when) => ({
      type: "bar",
      name,
      legendgroup: name,
      showlegend: yaxis === "y",
      yaxis,
      y: step.layers.map((layer) => layer[measure][when]),
      hovertext,
      hoverinfo: "text",
      marker: { color: color(when ? "accent" : "muted") },
    }));
  const many = step.layers.length > 12;
  const layout = {
    barmode: "overlay",
    bargap: many ? 0.2 : 0.55,
    xaxis: namedAxis("", step.layers.map((layer) => layer.name), { anchor: "y2", showticklabels: step.layers.length <= 70 }),
    yaxis: axis("channels", { domain: [0.55, 1] }),
    yaxis2: axis("MACs", { domain: [0, 0.45] }),
  };
  const traces = [...bars("channels", "y"), ...bars("multiply_accumulates", "y2")];
  const explanation = "Each layer's output channels and multiply-accumulates.";
  return card("Layers before and after pruning", explanation, chart(traces, layout, many ? 420 : 300), true);
}

const className = (diagnosis, index) => diagnosis.labels[index] ?? String(index);

function classScores(diagnosis) {
  const classes = new Map();
  const of = (index) => {
    if (!classes.has(index)) classes.set(index, { index, name: className(diagnosis, index), right: 0, samples: 0, chosen: 0 });
    return classes.get(index);
  };
  for (const [actual, predicted, count] of diagnosis.confusion) {
    of(actual).samples += count;
    of(predicted).chosen += count;
    if (actual === predicted) of(actual).right += count;
  }
  return [...classes.values()].sort((a, b) => a.index - b.index).map((entry) => ({
    ...entry,
    precision: entry.chosen ? entry.right / entry.chosen : null,
    recall: entry.samples ? entry.right / entry.samples : null,
    F1: (2 * entry.right) / (entry.samples + entry.chosen),
  }));
}

function confusionMatrix(diagnosis, classes) {
  const errors = (entry) => entry.samples + entry.chosen - 2 * entry.right;
  const shown = [...classes].sort((a, b) => errors(b) - errors(a)).slice(0, 30).sort((a, b) => a.index - b.index);
  const counts = new Map(diagnosis.confusion.map(([actual, predicted, count]) => [`${actual} ${predicted}`, count]));
  const cells = (make) =>
    shown.map((actual) => shown.map((predicted) => make(counts.get(`${actual.index} ${predicted.index}`) ?? 0, actual, predicted)));
  const trace = {
    type: "heatmap",
    z: cells((count, actual) => Math.sqrt(count / Math.max(1, actual.samples))),
    zmin: 0,
    zmax: 1,
    text: cells((count) => (count ? String(count) : "")),
    texttemplate: shown.length <= 15 ? "%{text}" : "",
    textfont: { size: 11 },
    hovertext: cells((count, actual, predicted) => `${count} of ${literal(actual.name)} taken for ${literal(predicted.name)}`),
    hoverinfo: "text",
    colorscale: [[0, color("page")], [1, color("accent")]],
    showscale: false,
    xgap: 2,
    ygap: 2,
  };
  const names = shown.map((entry) => entry.name);
  const bare = { showline: false, ticks: "" };
  const layout = { xaxis: namedAxis("predicted", names, bare), yaxis: namedAxis("actual", names, { ...bare, autorange: "reversed" }) };
  const part = shown.length < classes.length ? ` These ${shown.length} of ${classes.length} classes have the most errors.` : "";
  return card("Confusion matrix", `Shaded by the share of each actual class.${part}`, chart([trace], layout, Math.min(560, 240 + 14 * shown.length)));
}

function classCards(diagnosis) {
  const classes = classScores(diagnosis);
  const columns = [
    { title: "class", value: (entry) => (diagnosis.labels.length ? entry.name : entry.index), show: (entry) => entry.name },
    { title: "samples", style: "number", value: (entry) => entry.samples, show: (entry) => entry.samples },
    ...["precision", "recall", "F1"].map((title) => ({
      title,
      style: "number",
      value: (entry) => entry[title],
      show: (entry) => entry[title]?.toFixed(3) ?? "–",
    })),
  ];
  const scores = sortableTable(columns, classes, { by: columns[0], pageSize: 12 });
  return [confusionMatrix(diagnosis, classes), card("Scores by class", "Click a heading to sort.", scores)];
}

function residualCards({ points }) {
  const marker = { color: color("accent"), size: 5, opacity: 0.5 };
  const plot = (place, guide, x, y) => {
    const placed = points.map(([actual, predicted]) => [...place(actual, predicted), `actual ${score(actual)}, predicted ${score(predicted)}`]);
    const ends = [Math.min, Math.max].map((end) => end(...placed.map(([along]) => along)));
    const ideal = bundle([ends.map((along) => [along, guide(along), ""])], { line: { color: color("warm"), width: 1.5 } });
    return chart([dots(placed, { marker }), ideal], { xaxis: axis(x), yaxis: axis(y), showlegend: false });
  };
  const drawn = `${counted(points.length, "value")}; a perfect model's lie on the line.`;
  return [
    card("Predictions", drawn, plot((actual, predicted) => [actual, predicted], (along) => along, "actual", "predicted")),
    card("Residuals", drawn, plot((actual, predicted) => [predicted, actual - predicted], () => 0, "predicted", "actual − predicted")),
  ];
}

function trivialBaseline(diagnosis) {
  const columns = [
    { title: "", show: (row) => row.name },
    { title: "this model", style: "number", show: (row) => element("strong", {}, score(row.model)) },
    { title: "trivial baseline", style: "number", show: (row) => score(row.baseline) },
  ];
  const answer = diagnosis.confusion ? `commonest class, ${className(diagnosis, diagnosis.commonest)}` : "mean";
  const explanation = `The baseline always answers with the training data's ${answer}.`;
  return card("Against a trivial baseline", explanation, table(columns, diagnosis.scores), true);
}

function columnImportance({ columns, confusion }) {
  if (!columns) return null;
  const harm = confusion ? "fall in balanced accuracy" : "rise in RMSE";
  const bars = ranking(columns.map((column) => column.name), columns.map((column) => column.importance), harm);
  const explanation = "The harm done by shuffling a column. Columns that say the same hide each other.";
  return card("Column importance", explanation, bars, true);
}

function diagnosisCards(diagnosis) {
  const errors = diagnosis.confusion ? classCards(diagnosis) : residualCards(diagnosis);
  return [...errors, columnImportance(diagnosis), trivialBaseline(diagnosis)];
}

