// The charts of a search.

const gain = (step, trial, objective = 0) => (step.objectives[objective].maximize ? 1 : -1) * trial.scores[objective];
const scoredTrials = (step) => step.records.filter((trial) => trial.scores?.length);
const bestFirst = (step) => scoredTrials(step).sort((a, b) => gain(step, b) - gain(step, a));
const trialLabel = (step, trial) =>
  [`trial ${trial.id}`, ...trial.scores.map((value, i) => `${step.objectives[i].name} ${score(value)}`)]
    .map(literal)
    .join("<br>");

/** The trials that each did better than all before them. */
function recordHolders(trials, merit) {
  const holders = [];
  for (const trial of trials) {
    if (!holders.length || merit(trial) > merit(holders.at(-1))) holders.push(trial);
  }
  return holders;
}

function bestOverTime(step) {
  const trials = scoredTrials(step).sort((a, b) => a.time - b.time);
  const point = (trial) => [trial.time, trial.scores[0], trialLabel(step, trial)];
  const best = step.improvements.map(([time, value, id]) => [time, value, `trial ${id}: ${score(value)}`]);
  const line = { shape: "hv", color: color("accent"), width: 2.5 };
  const traces = [
    dots(thinned(trials, MOST_POINTS).map(point), { name: "trials", marker: { color: color("muted"), size: 6 } }),
    bundle([[...best, [trials.at(-1).time, ...best.at(-1).slice(1)]]], { name: "best so far", line }),
  ];
  const yaxis = axis(step.objectives[0].name, step.objectives[0].maximize ? {} : scaleFor(trials.map((t) => t.scores[0])));
  const thinning = trials.length > MOST_POINTS ? ` ${MOST_POINTS} of them are drawn.` : "";
  return card("Best score over time", `A dot is a trial at its best epoch.${thinning}`, chart(traces, { xaxis: axis("seconds"), yaxis }));
}

const curvePoints = (curve, points) =>
  points.map(([epoch, value]) => [epoch, value, `trial ${curve.id}, epoch ${epoch}: ${score(value)}`]);
const epochAxis = (last) => axis("epoch", last <= 12 ? { dtick: 1 } : {});

function curvesByRung(step) {
  const rungs = [...new Set(step.curves.map((curve) => curve.epochs))].sort((a, b) => a - b);
  if (rungs.at(-1) <= 1) return null;
  const starts = thinned(rungs, 5);
  const traces = starts.map((start, i) => {
    const reached = rungs.filter((rung) => rung >= start && rung < (starts[i + 1] ?? Infinity));
    const curves = step.curves.filter((curve) => reached.includes(curve.epochs));
    const tint = shade(starts.length > 1 ? i / (starts.length - 1) : 0.4);
    return bundle(curves.map((curve) => curvePoints(curve, thinned(curve.scores, 100))), {
      name: (reached.length > 1 ? `${start}–` : "") + counted(reached.at(-1), "epoch"),
      mode: start <= 1 ? "lines+markers" : "lines",
      line: { color: tint, width: 1.3 },
      marker: { color: tint, size: 5 },
    });
  });
  const [best] = step.curves;
  traces.push(bundle([curvePoints(best, best.scores)], { name: "best", line: { color: color("warm"), width: 2.5 } }));
  const values = step.curves.flatMap((curve) => curve.scores.map(([, value]) => value));
  const yaxis = axis(step.objectives[0].name, step.objectives[0].maximize ? {} : scaleFor(values));
  const explanation = `${counted(step.curves.length, "trial")}, by the rung that each reached.`;
  return card("Learning curves", explanation, chart(traces, { xaxis: epochAxis(rungs.at(-1)), yaxis }));
}

function parameterImportance(step) {
  if (!step.importance?.some((share) => share > 0)) return null;
  const rough = scoredTrials(step).length < 50 ? " With so few trials this is rough." : "";
  const explanation = `How much of the trials' ranking each parameter explains by itself.${rough}`;
  return card("Parameter importance", explanation, ranking(shortKeys(step.keys), step.importance, "share of variance", ".0%"));
}

/** Where values lie on an upright axis from 0 to 1, and its ticks. An absent value lies below it. */
function uprightAxis(name, values) {
  const present = values.filter((value) => value != null);
  const numeric = present.every((value) => typeof value === "number");
  const distinct = numeric ? [...new Set(present)].sort((a, b) => a - b) : [...new Set(present.map(setting))].sort();
  if (!numeric || distinct.length <= 6) {
    const place = (value) => (distinct.length > 1 ? distinct.indexOf(numeric ? value : setting(value)) / (distinct.length - 1) : 0.5);
    return { name, place, ticks: thinned(distinct, 8) };
  }
  const warp = distinct[0] > 0 && distinct.at(-1) > 20 * distinct[0] ? Math.log : (value) => value;
  const place = (value) => (warp(value) - warp(distinct[0])) / (warp(distinct.at(-1)) - warp(distinct[0]));
  return { name, place, ticks: [distinct[0], distinct.find((value) => place(value) >= 0.45), distinct.at(-1)] };
}

function parallelCoordinates(step) {
  const trials = thinned(bestFirst(step), 300);
  const weight = (i) => step.importance?.[i] ?? 0;
  const shown = step.keys.map((_, i) => i).sort((a, b) => weight(b) - weight(a)).slice(0, 9).reverse();
  if (!shown.length || trials.length < 2) return null;
  const valuesOf = (trial) => [...shown.map((i) => trial.values[i]), trial.scores[0]];
  const keys = shortKeys(step.keys);
  const names = [...shown.map((i) => keys[i]), step.objectives[0].name];
  const axes = names.map((name, x) => uprightAxis(name, trials.map((trial) => valuesOf(trial)[x])));
  const line = (trial) =>
    valuesOf(trial).map((value, x) => [
      x,
      value == null ? -0.1 : axes[x].place(value),
      `${trialLabel(step, trial)}<br>${literal(names[x])} ${clipped(setting(value), 60)}`,
    ]);
  const cut = 1 + Math.floor(trials.length / 5);
  const traces = [
    bundle(trials.slice(cut).map(line), { name: "others", opacity: 0.55, line: { color: color("muted"), width: 1 } }),
    bundle(trials.slice(1, cut).map(line), { name: "best fifth", opacity: 0.7, line: { color: color("accent"), width: 1.3 } }),
    bundle([line(trials[0])], { name: "best", line: { color: color("warm"), width: 2.5 } }),
  ];
  const label = { showarrow: false, font: { size: 11, color: color("ink") }, bgcolor: `${color("card")}cc` };
  const annotations = axes.flatMap(({ place, ticks }, x) =>
    [...new Set(ticks)].map((tick) => ({ x, y: place(tick), text: clipped(setting(tick), 16), xanchor: "left", xshift: 2, ...label })),
  );
  const xaxis = namedAxis("", names, { showgrid: true, gridcolor: color("faint"), range: [-0.3, names.length - 0.7] });
  const explanation = `A line for each of ${counted(trials.length, "trial")}; the weightiest parameters are on the right.`;
  return card("Parallel coordinates", explanation, chart(traces, { xaxis, yaxis: { visible: false }, annotations }, 320), true);
}

/** Of the first two objectives, or of the only one against the models' cost. */
function paretoFront(step) {
  const two = step.objectives.length > 1;
  const cost = (trial) => (two ? trial.scores[1] : trial.macs);
  const thrift = (trial) => (two ? gain(step, trial, 1) : -trial.macs);
  const trials = bestFirst(step).filter((trial) => cost(trial) != null).sort((a, b) => thrift(b) - thrift(a));
  if (new Set(trials.map(cost)).size < 2) return null;
  const point = (trial) => [cost(trial), trial.scores[0], trialLabel(step, trial)];
  const front = recordHolders(trials, (trial) => gain(step, trial)).map(point);
  const line = { shape: "hv", color: color("accent"), width: 2 };
  const traces = [
    dots(thinned(trials, MOST_POINTS).map(point), { name: "trials", marker: { color: color("muted"), size: 6 } }),
    bundle([front], { name: "front", mode: "lines+markers", line, marker: { size: 8 } }),
  ];
  const xaxis = axis(two ? step.objectives[1].name : "multiply-accumulates", scaleFor(trials.map(cost)));
  const explanation = "No trial beats one on the front in both respects.";
  return card("Pareto front", explanation, chart(traces, { xaxis, yaxis: axis(step.objectives[0].name) }));
}

function searchCards(step) {
  if (!scoredTrials(step).length) return [];
  return [bestOverTime, curvesByRung, parameterImportance, paretoFront, parallelCoordinates].map((make) => make(step));
}

