package dev.plumline.db;

import java.sql.SQLException;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** What an error from the database means for the job. */
public enum Fault {
  /** A row is at fault, and is rejected. */
  BAD_DATA,
  /** The database is away or busy, and the work is tried again. */
  PASSING,
  /** Trying again would not help. */
  FATAL;

  private static final Pattern BAD_DATA_STATES = Pattern.compile("22.*|23.*|54000|P0001");

  /**
   * Lost connections, lack of resources, deadlocks, lock timeouts, shutdowns, a standby, and
   * Greenplum's interconnect.
   */
  private static final Pattern PASSING_STATES =
      Pattern.compile("08...|25P03|53...|40001|40003|40P01|55P03|57P0[1235]|25006|58M01");

  /** Greenplum reports the loss of a segment as an internal error, known only by its words. */
  private static final Pattern LOST_SEGMENT =
      Pattern.compile(
          "(?i)gang|on receive from|on send to|failed to acquire resources|segment.*(down|recovery|reset)|lost connection|connection.*(closed|lost)|closed the connection|error dispatching|could not connect|distributed transaction|interconnect");

  /** A quotation mark of any language. French puts a space inside it. */
  private static final String QUOTE = "\\h?[\"\\p{Pi}\\p{Pf}]\\h?";

  public static Fault of(SQLException error) {
    String state = Objects.requireNonNullElse(error.getSQLState(), "");
    if (BAD_DATA_STATES.matcher(state).matches()) {
      return BAD_DATA;
    }
    boolean internal = state.equals("XX000") || state.startsWith("58");
    boolean lostSegment = internal && LOST_SEGMENT.matcher(describe(error)).find();
    return PASSING_STATES.matcher(state).matches() || lostSegment ? PASSING : FATAL;
  }

  /** Whether a lock was not to be had in time. */
  public static boolean lockBusy(SQLException error) {
    return "55P03".equals(error.getSQLState());
  }

  /** Whether a statement was cancelled, or ran out of time. */
  public static boolean cancelled(SQLException error) {
    return "57014".equals(error.getSQLState());
  }

  /**
   * Whether a row was refused for a NULL in this column, in whatever language the server speaks.
   */
  public static boolean nullIn(SQLException error, String column) {
    ServerErrorMessage server = fromServer(error);
    if (server == null || !"23502".equals(server.getSQLState())) {
      return false;
    }
    // Greenplum 6 drops the field on its way from a segment. Its message quotes nothing else.
    return server.getColumn() != null
        ? server.getColumn().equals(column)
        : Pattern.compile(QUOTE + Pattern.quote(column) + QUOTE).matcher(headline(error)).find();
  }

  /** Whether the server did not answer at all. */
  static boolean unreachable(SQLException error) {
    return String.valueOf(error.getSQLState()).matches("0800[1367]");
  }

  /** The server's own words on one line, without the statement or its position. */
  public static String describe(SQLException error) {
    return words(error, true);
  }

  /** The same without their detail, which speaks of one row. */
  public static String headline(SQLException error) {
    return words(error, false);
  }

  private static @Nullable ServerErrorMessage fromServer(SQLException error) {
    return error instanceof PSQLException postgres ? postgres.getServerErrorMessage() : null;
  }

  private static String words(SQLException error, boolean detail) {
    ServerErrorMessage server = fromServer(error);
    if (server == null) {
      return error.getNextException() != null
          ? words(error.getNextException(), detail)
          : String.valueOf(error.getMessage());
    }
    String message =
        String.valueOf(server.getMessage()).replaceFirst("\\s+\\(seg\\d+ [^)]*\\)", "");
    return !detail || server.getDetail() == null ? message : message + ". " + server.getDetail();
  }
}
