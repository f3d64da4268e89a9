// The timeline, where the reader chooses threads and a range of time.
import { byId, element, hideTooltip, inputById, showTooltip } from "./dom.js";
import { formatTime, formatValue, NS_PER_SECOND } from "./format.js";
import { memo } from "./memo.js";
import { showMemory } from "./memory_track.js";
import { parseRange, rangeValue, sampleFilter } from "./selection.js";
import { TrackPainter } from "./track_painter.js";
import { buildTracks, isBusiestFirst } from "./tracks.js";
import { VirtualList } from "./virtual_list.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./selection.js").TimeRange} TimeRange */
/** @typedef {import("./tracks.js").Track} Track */

/**
 * @typedef {object} TimelineView
 * @property {Track[]} tracks
 * @property {import("./selection.js").SampleFilter} filter
 * @property {Float64Array} threadTimes
 * @property {(thread: number) => boolean} isChosen
 * @property {boolean} dark
 * @property {{range: string, period: string, threads: string}} values
 */

const TRACK_PX = 20;
const OVERVIEW_PX = 28;
// A press that moves less than this is a click.
const SHORTEST_DRAG_PX = 4;

class Timeline {
  #profile;
  #go;
  #list = new VirtualList(byId("tracks"), TRACK_PX);
  /** @type {TimelineView | null} */
  #view = null;
  /** @type {TrackPainter | null} */
  #painter = null;
  /** @type {Map<Track, HTMLCanvasElement>} */
  #canvases = new Map();
  /**
   * The theme is an input only so that changing it repaints.
   * @type {(t: Track[], f: TimelineView["filter"], period: string, width: number, dark: boolean) => TrackPainter}
   */
  #repaint = memo(this.#startPainting.bind(this));
  #updateMemory = memo(showMemory);

  /**
   * @param {Profile} profile
   * @param {(changes: Partial<TimelineView["values"]>) => void} go
   */
  constructor(profile, go) {
    this.#profile = profile;
    this.#go = go;
    for (const id of ["overview", "memory-lane"])
      byId(id).addEventListener("pointerdown", (event) => this.#drag(event, () => go({ range: "" })));
    byId("all-threads").addEventListener("click", () => go({ threads: "" }));
    byId("magnify").addEventListener("click", () => go({ period: this.#view?.values.range }));
    byId("whole-time").addEventListener("click", () => go({ range: "", period: "" }));
    for (const id of ["from", "to"]) {
      byId(id).addEventListener("change", () => {
        const to = inputById("to").value || profile.durationNs / NS_PER_SECOND;
        go({ range: rangeValue(parseRange(`${inputById("from").value || 0}_${to}`)) });
      });
    }
    inputById("to").placeholder = (profile.durationNs / NS_PER_SECOND).toFixed(3);
    // Repainting changes sizes, which an observer may not do from inside its own call.
    const repaintSoon = () => requestAnimationFrame(() => this.#view && this.show(this.#view));
    new ResizeObserver(repaintSoon).observe(byId("overview"));
  }

  /** @param {TimelineView} view */
  show(view) {
    this.#view = view;
    const { tracks, values } = view;
    const painter = this.#repaint(
      tracks,
      view.filter,
      values.period,
      byId("overview").clientWidth,
      view.dark,
    );
    this.#updateMemory(this.#profile, painter, view.isChosen);
    const range = parseRange(values.range);
    const chosen = new Set(values.threads.split("_"));
    this.#list.show(tracks.length, (index) => this.#row(tracks[index], view, chosen, painter));
    this.#shade(range);
    inputById("from").value = range ? `${range.fromNs / NS_PER_SECOND}` : "";
    inputById("to").value = range ? `${range.toNs / NS_PER_SECOND}` : "";
    byId("magnify").hidden = !range || values.range === values.period;
    byId("whole-time").hidden = !range && !values.period;
    byId("all-threads").hidden = !values.threads;
    byId("overview-row").hidden = tracks.filter((track) => !track.nested).length < 2;
  }

  /**
   * @param {Track[]} tracks
   * @param {TimelineView["filter"]} filter
   * @param {string} periodValue
   * @param {number} width
   */
  #startPainting(tracks, filter, periodValue, width) {
    const period = parseRange(periodValue) ?? { fromNs: 0, toNs: Math.max(1, this.#profile.durationNs) };
    const painter = new TrackPainter(this.#profile, filter, period, width);
    const processes = tracks.filter((track) => !track.nested);
    const sum =
      processes.length < 2
        ? []
        : [
            painter.activity(
              processes.flatMap((track) => track.threads),
              OVERVIEW_PX,
            ),
          ];
    byId("overview").replaceChildren(painter.axis(), ...sum);
    this.#canvases.clear();
    return (this.#painter = painter);
  }

  /**
   * @param {Track} track
   * @param {TimelineView} view
   * @param {Set<string>} chosen
   * @param {TrackPainter} painter
   */
  #row(track, view, chosen, painter) {
    const canvas =
      this.#canvases.get(track) ??
      (track.spans ? painter.spans(track.spans, TRACK_PX) : painter.activity(track.threads, TRACK_PX));
    this.#canvases.set(track, canvas);
    const lane = element("div", { class: "lane" }, canvas);
    const kind = `track ${track.threads.some(view.isChosen) ? "" : "unchosen"}`;
    if (track.spans) {
      this.#connectSpans(lane, track, painter);
      return element("div", { class: `${kind} spans` }, element("div"), lane);
    }
    const time = track.threads.reduce((sum, thread) => sum + view.threadTimes[thread], 0);
    const label = element(
      "button",
      { class: track.nested ? "nested" : "", title: track.hint, "aria-pressed": `${chosen.has(track.id)}` },
      element("span", {}, track.name),
      element("span", { class: "muted" }, track.number),
      element("span", {}, formatValue(view.filter.metric, time)),
    );
    label.addEventListener("click", (event) => {
      const adding = event.ctrlKey || event.metaKey || event.shiftKey;
      const others = adding ? [...chosen].filter((id) => id && id !== track.id) : [];
      const dropping = chosen.has(track.id) && (adding || chosen.size === 1);
      this.#go({ threads: (dropping ? others : [...others, track.id]).join("_") });
    });
    lane.addEventListener("pointerdown", (event) => this.#drag(event, () => this.#go({ range: "" })));
    return element("div", { class: kind }, label, lane);
  }

  /**
   * @param {HTMLElement} lane
   * @param {Track} track
   * @param {TrackPainter} painter
   */
  #connectSpans(lane, track, painter) {
    const { spans, spanNames } = this.#profile;
    /** @param {MouseEvent} event */
    const spanAt = (event) => painter.spanAt(track.spans ?? [], event.offsetX);
    lane.addEventListener("mouseleave", hideTooltip);
    lane.addEventListener("mousemove", (event) => {
      const span = spanAt(event);
      if (span === undefined) return hideTooltip();
      const start = formatTime(spans.startsNs[span]);
      const when = spans.instant[span] ? `at ${start}` : `${formatTime(spans.lengthsNs[span])} from ${start}`;
      showTooltip(event, [spanNames[spans.names[span]], when]);
    });
    lane.addEventListener("pointerdown", (event) => {
      const span = spanAt(event);
      this.#drag(event, () => {
        if (span === undefined || spans.instant[span]) return;
        const fromNs = spans.startsNs[span];
        this.#go({ range: rangeValue({ fromNs, toNs: fromNs + spans.lengthsNs[span] }), threads: track.id });
      });
    });
  }

  /**
   * @param {PointerEvent} press
   * @param {() => void} onClick
   */
  #drag(press, onClick) {
    const painter = this.#painter;
    if (!painter || press.button !== 0) return;
    const { left } = byId("overview").getBoundingClientRect();
    /** @param {PointerEvent} event */
    const rangeUpTo = (event) => {
      const times = [press, event].map(
        ({ clientX }) => 1000 * Math.round(painter.timeAt(clientX - left) / 1000),
      );
      return { fromNs: Math.min(...times), toNs: Math.max(...times) };
    };
    const dragging = new AbortController();
    /** @type {(type: "pointermove" | "pointerup" | "pointercancel", act: (event: PointerEvent) => void) => void} */
    const during = (type, act) => addEventListener(type, act, { signal: dragging.signal });
    const finish = () => {
      dragging.abort();
      hideTooltip();
      this.#shade(parseRange(this.#view?.values.range ?? ""));
    };
    during("pointermove", (event) => {
      const range = rangeUpTo(event);
      this.#shade(range);
      showTooltip(event, [formatTime(range.toNs - range.fromNs)]);
    });
    during("pointercancel", finish);
    during("pointerup", (event) => {
      finish();
      if (Math.abs(event.clientX - press.clientX) < SHORTEST_DRAG_PX) onClick();
      else this.#go({ range: rangeValue(rangeUpTo(event)) });
    });
  }

  /** @param {TimeRange | null} range */
  #shade(range) {
    const [shade, overview] = [byId("range"), byId("overview")];
    shade.hidden = !range;
    if (!range || !this.#painter) return;
    const left = Math.max(0, this.#painter.xOf(range.fromNs));
    const right = Math.min(overview.clientWidth, this.#painter.xOf(range.toNs));
    Object.assign(shade.style, {
      left: `${overview.offsetLeft + left}px`,
      width: `${Math.max(0, right - left)}px`,
    });
  }
}

/**
 * What decides whether a thread has a row in the timeline, and where. One that held nothing at the peak
 * must still be there to choose.
 * @param {Profile} profile
 * @param {import("./selection.js").Weights} overall
 */
function trackWeights({ origins }, { metric, threads }) {
  if (!metric.heap) return threads;
  const weights = threads.slice();
  for (const thread of origins.threads) weights[thread] ||= Number.MIN_VALUE;
  return weights;
}

/**
 * @param {Profile} whole
 * @param {import("./scene.js").PageState} pageState
 * @returns {import("./scene.js").Part}
 */
export function timelinePart(whole, pageState) {
  const state = pageState.keep(["order"]);
  const timeline = new Timeline(whole, (changes) => state.go(changes));
  const [filterOf, weightsOf, tracksOf] = [memo(sampleFilter), memo(trackWeights), memo(buildTracks)];
  const busiest = inputById("busiest");
  busiest.addEventListener("change", () => state.go({ order: busiest.checked ? "busiest" : "start" }));
  byId("order").hidden = whole.threads.length < 2;
  return {
    show({ metric, weights, overall, isChosen, dark }) {
      const { values } = state;
      busiest.checked = isBusiestFirst(whole, values.order);
      const hideIdle = metric.isInterval && Boolean(values.busy);
      const tracks = tracksOf(whole, weightsOf(whole, overall), hideIdle, busiest.checked);
      const filter = filterOf(whole, metric, values.label);
      timeline.show({ tracks, filter, threadTimes: weights.threads, isChosen, dark, values });
    },
  };
}
