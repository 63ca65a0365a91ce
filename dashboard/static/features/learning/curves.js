// Each camera's reward, round by round.

import { chart } from "../../js/charts.js";
import { el, fill } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { card, empty } from "../../js/parts.js";

const MOST_CURVES = 5; // as many as there are colours

/** A card. Give it the rounds, oldest first, with `.set(rounds)`. */
export function rewardCurves() {
  const holder = el("div");
  const hint = "A frame's mean reward before each round, estimated from answers. It follows the scene and the prices as well as the policy.";
  const node = card({ title: "Reward", hint }, holder);
  let drawnFor;

  node.set = (rounds) => {
    const rewards = rounds.map((round) => new Map(Object.entries(round.rewards)));
    const names = [...new Set(rewards.flatMap((byName) => [...byName.keys()]))].sort();
    const curves = names.length <= MOST_CURVES
      ? names.map((name) => [name, rewards.map((byName) => byName.get(name) ?? null)])
      : Object.entries({ "Mean of the cameras": mean, Highest: Math.max, Lowest: Math.min })
        .map(([label, sum]) => [label, rewards.map((byName) => (byName.size ? sum(...byName.values()) : null))]);
    const labels = curves.map(([label]) => label);
    if (drawnFor !== JSON.stringify(labels)) {
      drawnFor = JSON.stringify(labels);
      fill(holder, labels.length
        ? chart({ label: "Reward by round", series: labels.map((label) => ({ label })), show: (reward) => format.number(reward, 2), showX, height: 170 })
        : empty("No curves yet", "Each round adds a point for each camera."));
    }
    holder.firstChild.set?.([rounds.map(({ id }) => id), ...curves.map(([, values]) => values)], [(rounds[0]?.id ?? 0) - 0.25, (rounds.at(-1)?.id ?? 0) + 0.25]);
  };
  return node;
}

const showX = (round) => (Number.isInteger(round) ? `Round ${round}` : "");

const mean = (...values) => values.reduce((sum, value) => sum + value) / values.length;
