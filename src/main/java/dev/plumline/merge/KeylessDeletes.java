package dev.plumline.merge;

import dev.plumline.db.Server;
import dev.plumline.db.Session;
import dev.plumline.merge.sql.KeylessSql;
import dev.plumline.schema.Target;
import dev.plumline.stage.Lot;
import dev.plumline.stage.StagedRows;
import java.sql.SQLException;

/** What staged deletes did to a table without a key. */
record KeylessDeletes(long deleted, long unmatched) {
  private static final String NO_ROW =
      "no equal row is there; if the source does not log whole old rows, have it do so (REPLICA IDENTITY FULL, binlog_row_image=FULL)";

  /** Applies them, and moves those that find no row to a lot. */
  static KeylessDeletes apply(
      Session session, Server server, Target target, StagedRows rows, Lots lots, Lot aside)
      throws SQLException {
    KeylessSql sql = new KeylessSql(server, target, rows);
    long deleted = 0;
    long unmatched = 0;
    for (String mask : session.list(sql.masks(), row -> row.getString(1))) {
      StagedRows missing = lots.take(rows, "_id IN " + Lots.apart(sql.unmatched(mask)));
      unmatched += missing.rows() == 0 ? 0 : lots.move(missing, aside, NO_ROW);
      deleted += session.execute(sql.delete(mask));
    }
    return new KeylessDeletes(deleted, unmatched);
  }
}
