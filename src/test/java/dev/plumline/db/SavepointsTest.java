package dev.plumline.db;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Postgres;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SavepointsTest {
  @RegisterExtension final Postgres db = new Postgres();

  @Test
  void rowsOutlastAJoinThatScansThemBeforeTheirCommit() throws SQLException {
    db.execute("CREATE TABLE t (id int, n int); CREATE TABLE other (id int)");
    try (Session session = db.session()) {
      session.atomically(
          inside -> {
            inside.nested(
                it -> it.execute("INSERT INTO t SELECT n, n FROM generate_series(1, 20) n"));
            // A later transaction ends, so that the reader's snapshot reaches past the writer.
            db.execute("INSERT INTO other SELECT generate_series(1, 1000)");
            db.execute("CREATE TABLE joined AS SELECT n FROM t FULL JOIN other ON t.n = other.id");
          });
    }

    assertThat(db.count("t")).isEqualTo(20);
  }

  @Test
  void refusalUndoesOnlyItsOwnPart() throws SQLException {
    db.execute("CREATE TABLE t (id int CHECK (id > 0))");
    try (Session session = db.session()) {
      session.atomically(
          inside -> {
            inside.execute("INSERT INTO t VALUES (1)");
            assertThat(inside.refusal(it -> it.execute("INSERT INTO t VALUES (2), (0)")))
                .isPresent();
            inside.execute("INSERT INTO t VALUES (3)");
          });
    }

    assertThat(db.rows("SELECT * FROM t")).containsExactlyInAnyOrder("1", "3");
  }
}
