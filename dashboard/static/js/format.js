// Numbers and times as people read them. A value that is not known shows as a dash, never as zero.

const known = (format) => (value, ...rest) => (value === null || value === undefined ? "–" : format(value, ...rest));

export const number = known((value, decimals = 0) =>
  value.toLocaleString(undefined, { minimumFractionDigits: decimals, maximumFractionDigits: decimals }));

/** Two significant digits, or more where the whole part has more. */
export const brief = known((value) =>
  Math.abs(value) >= 10 ? number(value) : value.toLocaleString(undefined, { maximumSignificantDigits: 2 }));

export const percent = known((fraction) => `${number(fraction * 100)}%`);

export const bytes = known((count) => scaled(count, [[1e12, "TB"], [1e9, "GB"], [1e6, "MB"], [1e3, "kB"], [1, "B"]]));

export const byteRate = known((perSecond) => `${bytes(perSecond)}/s`);

export const duration = known((seconds) =>
  scaled(seconds, [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"], [0.001, "ms"]]));

/** Times are Unix seconds, shown in `timeZone` or else the browser's. */
export const time = known((unixSeconds, timeZone) =>
  new Date(unixSeconds * 1000).toLocaleTimeString(undefined, { hourCycle: "h23", timeZone }));

export const dateTime = known((unixSeconds, timeZone) =>
  new Date(unixSeconds * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short", hourCycle: "h23", timeZone }));

/** Ways to write a Unix time in the site's zone. */
export function clockOf(timeZone) {
  const writer = (parts) => {
    const dates = new Intl.DateTimeFormat(undefined, { timeZone, ...parts });
    return (seconds) => dates.format(seconds * 1000);
  };
  const [time, day] = [{ hour: "2-digit", minute: "2-digit", hourCycle: "h23" }, { month: "short", day: "numeric" }];
  const [hour, zoned] = [writer(time), writer({ ...time, timeZoneName: "shortOffset" })];
  return {
    day: writer(day),
    date: writer({ weekday: "short", year: "numeric", ...day }),
    second: writer({ ...time, second: "2-digit" }),
    /** An hour that daylight saving repeats is told from its twin by the offset. */
    time: (seconds) => ([-3600, 3600].some((step) => hour(seconds + step) === hour(seconds)) ? zoned(seconds) : hour(seconds)),
  };
}

export const plural = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

function scaled(value, units) {
  const [size, unit] = units.find(([size]) => Math.abs(value) >= size) ?? units.at(-1);
  return `${brief(value / size)} ${unit}`;
}
