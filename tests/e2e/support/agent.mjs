import assert from 'node:assert/strict';

/** Calls tools, whatever the protocol. `call(tool, params)` resolves to `{failed, text, reply}`. */
export class Agent {
  constructor(call) {
    this.call = call;
  }

  /** The text of a call that must succeed. */
  async ok(tool, params = {}) {
    const { failed, text } = await this.call(tool, params);
    assert.ok(!failed, `${tool} failed: ${failed && text}`);
    return text;
  }

  /** The message of a call that must fail for the given `cause`. */
  async refused(tool, params, cause) {
    const { failed, text } = await this.call(tool, params);
    assert.ok(failed, `${tool} ${JSON.stringify(params).slice(0, 200)} was served`);
    assert.match(text, cause);
    return text;
  }

  read(path) {
    return this.ok('read_file', { path });
  }

  write(path, content) {
    return this.ok('write_file', { path, content });
  }
}

export function textOf(blocks) {
  return blocks.flatMap((block) => block.text ?? []).join('\n');
}

/** The parameters of `edit_file` for one replacement. */
export function edit(path, oldText, newText) {
  return { path, edits: [{ oldText, newText }] };
}
