// Reads what collector/views/page/document.cpp embeds: JSON for text, packed columns for the many numbers.
import { byId } from "./dom.js";
import { memo } from "./memo.js";

/** Columns of unsigned integers, each a count and then that many base-128 varints. */
export class ColumnReader {
  #bytes;
  #offset = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#bytes = bytes;
  }

  /** The next column, whose numbers may exceed 32 bits. */
  amounts() {
    const column = new Float64Array(this.#varint());
    for (let row = 0; row < column.length; row++) column[row] = this.#varint();
    return column;
  }

  /** The next column, of indexes stored plus one so that -1 can stand for none. */
  indexes() {
    const column = new Int32Array(this.#varint());
    for (let row = 0; row < column.length; row++) column[row] = this.#varint() - 1;
    return column;
  }

  #varint() {
    let byte = this.#bytes[this.#offset++];
    let value = byte & 127;
    for (let scale = 128; byte > 127; scale *= 128) {
      byte = this.#bytes[this.#offset++];
      value += (byte & 127) * scale;
    }
    return value;
  }
}

/** Parsed once, so that each part of the page can take its own fields. */
export const embeddedJson = memo(() => JSON.parse(byId("json").textContent ?? ""));

export function embeddedColumns() {
  return unpackColumns(byId("columns").textContent ?? "");
}

/** @param {string} base64 what ColumnWriter::packed() gives */
export async function unpackColumns(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) packed[index] = text.charCodeAt(index);
  const inflater = new DecompressionStream("gzip");
  const writer = inflater.writable.getWriter();
  const [bytes] = await Promise.all([
    new Response(inflater.readable).arrayBuffer(),
    writer.write(packed),
    writer.close(),
  ]);
  return new ColumnReader(new Uint8Array(bytes));
}
