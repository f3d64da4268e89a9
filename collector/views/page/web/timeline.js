// The timeline, where the reader chooses threads and a range of time.
import { byId, element, hideTooltip, inputById, showTooltip } from "./dom.js";
import { formatCount, formatTime } from "./format.js";
import { memo } from "./memo.js";
import { showMemory } from "./memory_track.js";
import { rangeFields } from "./range_fields.js";
import { parseRange, rangeValue, sampleFilter } from "./selection.js";
import { focusView } from "./shell.js";
import { trackButton, widthOfTrackNames } from "./track_button.js";
import { TrackPainter } from "./track_painter.js";
import { buildTracks, busiestTracksFirst, chosenTrackIds, isBusiestFirst } from "./tracks.js";
import { VirtualList } from "./virtual_list.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./selection.js").TimeRange} TimeRange */
/** @typedef {import("./tracks.js").Track} Track */

/**
 * @typedef {object} TimelineView
 * @property {Track[]} tracks in order of starting
 * @property {Track[]} rows the same, as they are shown
 * @property {import("./selection.js").SampleFilter} filter
 * @property {import("./selection.js").Weights} weights
 * @property {import("./selection.js").Weights} work the same, without waiting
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
  /** The choice of threads whose row the reader has had in view. */
  #seenThreads = "";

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
    byId("tracks").addEventListener("keydown", (event) => this.#onKey(event));
    // Repainting changes sizes, which an observer may not do from inside its own call.
    const repaintSoon = () => requestAnimationFrame(() => this.#view && this.show(this.#view));
    new ResizeObserver(repaintSoon).observe(byId("overview"));
  }

  /** @param {TimelineView} view */
  show(view) {
    const isReordered = view.rows.some((row, index) => row !== this.#view?.rows[index]);
    this.#view = view;
    const { tracks, rows, values } = view;
    const painter = this.#repaint(
      tracks,
      view.filter,
      values.period,
      byId("overview").clientWidth,
      view.dark,
    );
    this.#updateMemory(this.#profile, painter, view.isChosen);
    const range = parseRange(values.range);
    const chosen = chosenTrackIds(this.#profile, values.threads);
    this.#list.show(rows.length, (index) => this.#row(rows[index], view, chosen, painter));
    if (isReordered || (values.threads && values.threads !== this.#seenThreads)) {
      const exact = rows.findIndex(({ id }) => chosen.has(id));
      // The only thread of a process has no row of its own.
      const first = exact < 0 && values.threads ? rows.findIndex(({ threads }) => threads.some(view.isChosen)) : exact;
      this.#list.reveal(Math.max(0, first));
    }
    this.#seenThreads = values.threads;
    this.#shade(range);
    byId("magnify").hidden = !range || values.range === values.period || !this.#periodOf(values.range);
    byId("whole-time").hidden = !range && !values.period;
    byId("all-threads").hidden = !values.threads;
    byId("overview-row").hidden = tracks.filter((track) => !track.nested).length < 2;
  }

  /**
   * The part of a range that the recording covers.
   * @param {string} value
   */
  #periodOf(value) {
    const range = parseRange(value);
    const period = range && { fromNs: Math.max(0, range.fromNs), toNs: Math.min(this.#profile.durationNs, range.toNs) };
    return period && period.fromNs < period.toNs ? period : null;
  }

  /**
   * Rows out of view do not exist, so Tab cannot reach them.
   * @param {KeyboardEvent} event
   */
  #onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const rows = this.#view?.rows ?? [];
    if (!step) return;
    event.preventDefault();
    let index = rows.findIndex(({ id, spans }) => !spans && id === /** @type {HTMLElement} */ (event.target).dataset.key);
    if (index < 0) index = Math.ceil(byId("tracks").scrollTop / TRACK_PX) - step;
    do index += step;
    while (rows[index]?.spans);
    if (rows[index]) this.#list.reveal(index)?.querySelector("button")?.focus();
  }

  /**
   * @param {Track[]} tracks
   * @param {TimelineView["filter"]} filter
   * @param {string} periodValue
   * @param {number} width
   */
  #startPainting(tracks, filter, periodValue, width) {
    const period = this.#periodOf(periodValue) ?? { fromNs: 0, toNs: Math.max(1, this.#profile.durationNs) };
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
    let canvas = this.#canvases.get(track);
    if (!canvas) {
      canvas = track.spans ? painter.spans(track.spans, TRACK_PX) : painter.activity(track.threads, TRACK_PX);
      if (!track.nested && this.#profile.processes[track.process].crashed) painter.markCrash(canvas, track.process);
      this.#canvases.set(track, canvas);
    }
    const lane = element("div", { class: "lane" }, canvas);
    const kind = `track ${!view.values.threads || chosen.has(track.id) || track.threads.some(view.isChosen) ? "" : "unchosen"}`;
    if (track.spans) {
      this.#connectSpans(lane, track, painter);
      return element("div", { class: `${kind} spans` }, element("div"), lane);
    }
    const label = trackButton(this.#profile, track, view, chosen.has(track.id));
    label.addEventListener("click", (event) => {
      const adding = event.ctrlKey || event.metaKey || event.shiftKey;
      const others = adding ? [...chosen].filter((id) => id !== track.id) : [];
      const dropping = chosen.has(track.id) && (adding || chosen.size === 1);
      this.#seenThreads = (dropping ? others : [...others, track.id]).join("_");
      this.#go({ threads: this.#seenThreads });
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
      focusView();
    });
  }

  /** @param {TimeRange | null} range */
  #shade(range) {
    const [shade, overview] = [byId("range"), byId("overview")];
    shade.hidden = !range;
    if (!range || !this.#painter) return;
    const left = Math.min(overview.clientWidth, Math.max(0, this.#painter.xOf(range.fromNs)));
    const right = Math.min(overview.clientWidth, this.#painter.xOf(range.toNs));
    Object.assign(shade.style, {
      left: `${overview.offsetLeft + left}px`,
      width: `${Math.max(0, right - left)}px`,
    });
  }
}

/**
 * @param {Profile} whole
 * @param {import("./scene.js").PageState} pageState
 * @returns {import("./scene.js").Part}
 */
export function timelinePart(whole, pageState) {
  const state = pageState.keep(["order"]);
  const timeline = new Timeline(whole, (changes) => state.go(changes));
  const [filterOf, tracksOf, sorted] = [memo(sampleFilter), memo(buildTracks), memo(busiestTracksFirst)];
  const updateFields = rangeFields(pageState, whole.durationNs);
  byId("timeline").style.setProperty("--names", `${widthOfTrackNames(whole)}px`);
  const busiest = inputById("busiest");
  busiest.addEventListener("change", () => state.go({ order: busiest.checked ? "busiest" : "start" }));
  // A process that died early has little time, so its row tends to be far down.
  const crashed = whole.processes.flatMap((process, id) => (process.crashed ? [`p${id}`] : []));
  byId("crashed").textContent = `Show ${formatCount(crashed.length, "crashed process", "crashed processes")}`;
  byId("crashed").addEventListener("click", () => state.go({ threads: crashed.join("_") }));
  byId("order").hidden = whole.threads.length < 2;
  return {
    show({ metric, weights, overall, weigh, isChosen, hidesIdle, dark }) {
      const { values } = state;
      busiest.checked = isBusiestFirst(whole, values.order);
      // A thread's wall time is only how long it lived. The first metric is CPU time.
      const work = metric.isInterval ? weigh(whole.metrics[0]) : weights;
      const tracks = tracksOf(whole, overall, hidesIdle);
      const rows = busiest.checked ? sorted(whole, tracks, work.threads) : tracks;
      byId("crashed").hidden = crashed.length === 0 || whole.processes.length < 2 || values.threads !== "";
      updateFields();
      timeline.show({ tracks, rows, filter: filterOf(whole, metric, values.label), weights, work, isChosen, dark, values });
    },
  };
}
