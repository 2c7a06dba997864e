package dev.plumline.cli;

import dev.plumline.change.JobFailure;
import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.console.Console;
import dev.plumline.console.Exit;
import dev.plumline.console.TextTable;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.postgresql.core.Parser;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code plumline sql}. */
@Command(name = "sql", description = "Runs one read-only query on the target and prints a table.")
final class SqlCommand implements Callable<Integer> {
  /** Rows are fetched this many at a time, and the first lot sets the columns' widths. */
  private static final int LOT = 1000;

  private static final Set<Integer> NUMBERS =
      Set.of(Types.SMALLINT, Types.INTEGER, Types.BIGINT, Types.NUMERIC, Types.REAL, Types.DOUBLE);
  private static final Pattern NO_STATEMENT =
      Pattern.compile("(?s)(?:\\s|--[^\\n]*+|/\\*.*?\\*/)*+");

  @Mixin JobArguments arguments = new JobArguments();

  @Parameters(index = "1", paramLabel = "QUERY", description = "One SQL statement.")
  String query = "";

  @Override
  public Integer call() throws IOException, InterruptedException {
    JobSpec job = arguments.load().existing();
    try (Session session = Session.openOrExplain(job.target())) {
      // The driver would run them all, and a COMMIT among them would end the read-only transaction.
      long statements =
          Parser.parseJdbcSql(query, true, false, true, false, false).stream()
              .filter(part -> !NO_STATEMENT.matcher(part.nativeSql).matches())
              .count();
      if (statements != 1) {
        throw new SetupException("QUERY must be one statement, and this is " + statements);
      }
      // The server would go on with the query after Ctrl-C.
      Exit.closing(session::abort);
      Console.result("(" + Console.count(print(session, query), "row") + ")");
      return Exit.DONE;
    } catch (SQLException e) {
      if (Fault.of(e) == Fault.PASSING && !"25006".equals(e.getSQLState())) {
        throw new JobFailure("The query failed: " + Fault.describe(e), e);
      }
      throw new SetupException("The query failed: " + Fault.describe(e), e);
    }
  }

  /** Prints a query's result, and gives the number of its rows. Nothing that it does is kept. */
  static long print(Session session, String query) throws SQLException {
    session.jdbc().setAutoCommit(false);
    session.execute("SET TRANSACTION READ ONLY");
    long rows = 0;
    try (Statement statement = session.jdbc().createStatement()) {
      statement.setEscapeProcessing(false);
      statement.setFetchSize(LOT);
      if (statement.execute(query)) {
        rows = print(statement.getResultSet());
      }
    }
    session.jdbc().rollback();
    session.jdbc().setAutoCommit(true);
    return rows;
  }

  private static long print(ResultSet result) throws SQLException {
    ResultSetMetaData columns = result.getMetaData();
    TextTable table = new TextTable();
    for (int i = 1; i <= columns.getColumnCount(); i++) {
      table.column(columns.getColumnLabel(i), NUMBERS.contains(columns.getColumnType(i)));
    }
    long rows = 0;
    while (result.next()) {
      List<String> row = new ArrayList<>();
      for (int i = 1; i <= columns.getColumnCount(); i++) {
        row.add(Objects.requireNonNullElse(result.getString(i), "NULL"));
      }
      table.add(row);
      if (++rows % LOT == 0) {
        Console.result(table.take());
        if (Console.resultsUnread()) {
          return rows;
        }
      }
    }
    if (rows == 0 || rows % LOT != 0) {
      Console.result(table.take());
    }
    return rows;
  }
}
