package dev.plumline.db;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** Errors in the words of real servers, and what the job makes of them. */
class FaultTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          58M01 | Error on receive from seg1 127.0.0.1:6002 pid=4711: server closed the connection unexpectedly
          58M01 | MPP detected 1 segment failures, system is reconnected
          58M01 | Could not rollback to savepoint (ROLLBACK TO SAVEPOINT sieve)
          58M01 | Error on receive from seg0 slice2 127.0.0.1:7001 pid=4711: server closed the connection unexpectedly
          58M01 | failed to acquire resources on one or more segments
          57P03 | the database system is starting up
          57P01 | terminating connection due to administrator command
          55P03 | canceling statement due to lock timeout
          08001 | The connection attempt failed.
          08006 | An I/O error occurred while sending to the backend.
          08006 | Database connection failed when ending copy
          """)
  void lostOrBusyServerIsWaitedFor(String state, String message) {
    assertThat(Fault.of(new SQLException(message, state))).isEqualTo(Fault.PASSING);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          23514 | new row for relation "journal" violates check constraint "journal_n_check"
          23505 | duplicate key value violates unique constraint "lost connection"
          22M01 | no partition for partitioning key
          54000 | index row size 3016 exceeds btree version 4 maximum 2704 for index "t_pkey"
          P0001 | the gang is not welcome
          """)
  void refusedRowIsBadDataWhateverItsWords(String state, String message) {
    assertThat(Fault.of(new SQLException(message, state))).isEqualTo(Fault.BAD_DATA);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          42P01 | relation "gang" does not exist
          42501 | permission denied for table t
          28P01 | password authentication failed for user "loader"
          57014 | canceling statement due to user request
          XX000 | cache lookup failed for type 0
          """)
  void anythingElseFailsTheJob(String state, String message) {
    assertThat(Fault.of(new SQLException(message, state))).isEqualTo(Fault.FATAL);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          name | NULL-Wert in Spalte »name« von Relation »value« verletzt Not-Null-Constraint
               | null value in column "name" violates not-null constraint
               | une valeur NULL viole la contrainte NOT NULL de la colonne « name »
          """)
  void columnThatLacksAValueIsKnownInAnyLanguage(String column, String message) {
    String field = column == null ? "" : "c" + column + "\0";
    var error = new PSQLException(new ServerErrorMessage("C23502\0M" + message + "\0" + field));

    assertThat(Fault.nullIn(error, "name")).isTrue();
    assertThat(Fault.nullIn(error, "value")).isFalse();
  }
}
