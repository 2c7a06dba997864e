package dev.plumline.merge;

import dev.plumline.schema.Target;
import dev.plumline.stage.StagedRows;
import java.sql.SQLException;

/** Keeps what a merge leaves behind beside its tables. */
public interface MergeLog {
  /** Hears of rows before they are applied, in the order of their rounds. */
  default void applying(Target target, StagedRows rows) throws SQLException {}

  /** Takes rows that the database has refused for good, each for its {@code _reason}. */
  void refused(Target target, StagedRows rows) throws SQLException;
}
