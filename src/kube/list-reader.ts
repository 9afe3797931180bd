const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_MAP = 0x7b;
const CLOSE_MAP = 0x7d;

/** Cuts a list response into its items as it arrives, so that memory is bounded by one item and not by one page. */
export class ListReader {
  /** The response without its items. */
  envelope = '';
  #item = '';
  /** 1 is within the response, 2 within its list of items, and 3 within an item. */
  #depth = 0;
  /** Where the part of the chunk begins that is in neither the envelope nor an item yet. */
  #from = 0;
  #inItems = false;
  #inString = false;
  #escaped = false;

  /** Gives the JSON text of each item that ends in this chunk. */
  read(chunk: string): string[] {
    const items: string[] = [];
    this.#from = 0;
    for (let i = 0; i < chunk.length; i++) {
      const code = chunk.charCodeAt(i);
      if (this.#inString) i = this.#skipString(chunk, i);
      else if (code === QUOTE) this.#inString = true;
      else if (code === OPEN_MAP || code === OPEN_LIST) this.#open(chunk, i);
      else if (code === CLOSE_MAP || code === CLOSE_LIST) this.#close(chunk, i, items);
    }
    if (!this.#inItems) this.envelope += chunk.slice(this.#from);
    else if (this.#depth > 2) this.#item += chunk.slice(this.#from);
    return items;
  }

  #open(chunk: string, at: number): void {
    this.#depth++;
    if (this.#depth === 2 && chunk.charCodeAt(at) === OPEN_LIST) {
      this.#inItems = true;
      this.envelope += chunk.slice(this.#from, at + 1);
    } else if (this.#depth === 3 && this.#inItems) {
      this.#from = at;
    }
  }

  #close(chunk: string, at: number, items: string[]): void {
    this.#depth--;
    if (!this.#inItems) return;
    if (this.#depth === 2) {
      items.push(this.#item + chunk.slice(this.#from, at + 1));
      this.#item = '';
    } else if (this.#depth === 1) {
      this.#inItems = false;
      this.#from = at;
    }
  }

  /** Gives the index of the closing quote, or the chunk's length. */
  #skipString(chunk: string, start: number): number {
    let i = this.#escaped ? start + 1 : start;
    for (; i < chunk.length; i++) {
      const code = chunk.charCodeAt(i);
      if (code === BACKSLASH) i++;
      else if (code === QUOTE) break;
    }
    this.#escaped = i > chunk.length;
    this.#inString = i >= chunk.length;
    return i;
  }
}
