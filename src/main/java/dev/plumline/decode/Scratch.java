package dev.plumline.decode;

import dev.plumline.value.Bytes;

/** The buffers that all tables share to build a change. */
final class Scratch {
  private static final int MOST_KEPT = 1 << 20;

  Bytes value = new Bytes();
  Bytes form = new Bytes();
  Bytes built = new Bytes();
  Bytes cells = new Bytes();

  /** Lets go of what an unusually large record made them grow to. */
  void shrink() {
    if (value.array().length + form.array().length + built.array().length + cells.array().length
        > MOST_KEPT) {
      value = new Bytes();
      form = new Bytes();
      built = new Bytes();
      cells = new Bytes();
    }
  }

  static Bytes emptied(Bytes buffer) {
    buffer.truncate(0);
    return buffer;
  }
}
