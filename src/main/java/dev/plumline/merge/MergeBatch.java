package dev.plumline.merge;

import dev.plumline.schema.Target;
import dev.plumline.stage.StagedRows;

/** Some of one table's rows on their way through a merge, and those of them that were refused. */
final class MergeBatch {
  final Target target;

  /** Whether a row that clashes with another may wait for a later commit. */
  final boolean mayWait;

  /** The rows that have not been refused. */
  StagedRows rows;

  /** Those that clashed with another row, which may yet change. */
  StagedRows clashes;

  /** Those that were refused for good. */
  StagedRows rejects;

  MergeBatch(Target target, StagedRows rows, boolean mayWait, Lots lots) {
    this.target = target;
    this.rows = rows;
    this.mayWait = mayWait;
    clashes = lots.open(rows);
    rejects = lots.open(rows);
  }

  /** Makes the rows that clashed the ones to apply. */
  void again(Lots lots) {
    rows = clashes;
    clashes = lots.open(rows);
  }
}
