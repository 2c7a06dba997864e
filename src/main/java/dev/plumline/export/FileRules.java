package dev.plumline.export;

import dev.plumline.db.Fingerprint;

/**
 * All that a writer needs to know of a table's files, for one shape of that table.
 *
 * @param id the same wherever the kind of file is
 * @param revision of the shape
 */
record FileRules(
    long id, long revision, FileKind kind, byte[] header, long maxFileSize, long rollMillis) {
  static FileRules of(ExportLayout layout) {
    return new FileRules(
        Fingerprint.of(layout.kind().toString()) >>> 15,
        layout.feed().revision(),
        layout.kind(),
        LineFormat.header(layout),
        layout.spec().maxFileSize(),
        layout.spec().roll().toMillis());
  }
}
