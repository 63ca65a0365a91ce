// What summaries and groups are called.

export const COORDINATIONS = { mffnet: "MFFNet", "mffnet-dqn": "MFFNet with DQN", dmvf: "DMVF", none: "No coordination" };
export const MODES = { track: "Tracks every frame", "fast-forward": "Fast-forwards" };

export const subject = (summary) => summary.group_name ?? (summary.cameras.join(", ") || "All cameras");

export function range({ from_s, until_s }, timeZone) {
  const timeStyle = until_s - from_s < 600 ? "medium" : "short";
  return new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle, hourCycle: "h23", timeZone }).formatRange(from_s * 1000, until_s * 1000);
}

export function playingTime(seconds) {
  const whole = Math.ceil(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}
