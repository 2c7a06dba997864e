package dev.plumline.ledger;

import dev.plumline.change.Receipt.Exported;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Keeps the table {@code exports} at one row for each prefix of each table. */
public final class ExportCatalog {
  private ExportCatalog() {}

  public static void record(Session session, WorkSchema work, List<Exported> files)
      throws SQLException {
    if (files.isEmpty()) {
      return;
    }
    Map<List<String>, Exported> prefixes = new HashMap<>();
    files.forEach(file -> prefixes.put(List.of(file.table(), file.prefix()), file));
    Object[] parameters =
        Stream.<Function<Exported, String>>of(
                Exported::table,
                Exported::prefix,
                Exported::directory,
                Exported::format,
                Exported::columns)
            .map(part -> prefixes.values().stream().map(part).toArray(String[]::new))
            .toArray();
    String catalog = work.table("exports");
    String current =
        """
        (SELECT unnest(?::text[]) AS table_name, unnest(?::text[]) AS prefix, unnest(?::text[]) AS path,
                unnest(?::text[]) AS format, unnest(?::text[]) AS columns) n""";
    String same =
        "e.table_name = n.table_name AND e.prefix = n.prefix AND e.job = "
            + Sql.literal(work.job());
    String outdated = same + " AND (e.path, e.format, e.columns) <> (n.path, n.format, n.columns)";
    // On Greenplum even a delete of nothing locks out every other job.
    if (session.exists(
        "SELECT 1 FROM %s e, %s WHERE %s".formatted(catalog, current, outdated), parameters)) {
      session.update(
          "DELETE FROM %s e USING %s WHERE %s".formatted(catalog, current, outdated), parameters);
    }
    session.update(
        "INSERT INTO %s SELECT %s, n.* FROM %s WHERE NOT EXISTS (SELECT 1 FROM %1$s e WHERE %s)"
            .formatted(catalog, Sql.literal(work.job()), current, same),
        parameters);
  }
}
