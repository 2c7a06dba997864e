package dev.plumline.verify;

import static java.util.stream.Collectors.joining;

import dev.plumline.change.Cells;
import dev.plumline.db.Session;
import dev.plumline.decode.RowDecoder;
import dev.plumline.schema.Column;
import dev.plumline.source.jdbc.QueryReader;
import dev.plumline.stage.CopyText;
import dev.plumline.stage.StagingSql;
import dev.plumline.upstream.SourceDatabase;
import dev.plumline.verify.KeyFilter.Clause;
import dev.plumline.verify.Mirror.Part;
import dev.plumline.verify.Mirror.Source;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;

/**
 * Streams upstream's rows into temporary tables of the target, converted as the job would convert
 * them. A row has {@code _from}, the number of its source, {@code _flaw} if a value does not fit
 * its column, and {@code _stamp} if that is asked for and upstream has one.
 */
final class Copier implements AutoCloseable {
  private final Session session;
  private final QueryReader reader;
  private final boolean mysql;

  Copier(Session session, SourceDatabase upstream) {
    this.session = session;
    reader = new QueryReader(upstream);
    mysql = upstream.engine() == SourceDatabase.Engine.MYSQL;
  }

  /**
   * How upstream is read.
   *
   * @param keys as text, for copies that need only hold those; null for whole ones
   * @param deadline when to give up on upstream, with {@link QueryReader.TooSlow}
   */
  record Reading(@Nullable List<List<String>> keys, boolean stamped, Instant deadline) {}

  /**
   * Makes the copies of a table, and gives the number of their rows.
   *
   * @param progress hears how many rows have been copied
   */
  long copy(Mirror mirror, Reading reading, LongConsumer progress) throws SQLException {
    long rows = 0;
    for (Part part : mirror.parts()) {
      create(mirror, part);
      for (Source source : part.sources()) {
        long before = rows;
        rows += stream(mirror, part, source, reading, more -> progress.accept(before + more));
      }
      session.execute(
          "ANALYZE %s (%s)".formatted(mirror.copy(part), mirror.cells(mirror.identity())));
    }
    return rows;
  }

  void drop(Mirror mirror) throws SQLException {
    session.execute(
        mirror.parts().stream()
            .map(mirror::copy)
            .collect(joining(", ", "DROP TABLE IF EXISTS ", "")));
  }

  private void create(Mirror mirror, Part part) throws SQLException {
    String columns = Mirror.list(part.given(), column -> mirror.cell(column) + " " + type(column));
    session.execute(
        "CREATE TABLE %s (_from int, _flaw text, _stamp text, %s)%s"
            .formatted(mirror.copy(part), columns, distribution(mirror)));
  }

  /** With its length or precision, so that values are rounded as the table rounds them. */
  private static String type(Column column) {
    return StagingSql.isMoney(column.type()) ? "numeric" : column.type().declared();
  }

  /** Puts each row on the segment of its stored twin, where that can be known. */
  private static String distribution(Mirror mirror) {
    if (!mirror.plan().server().greenplum()) {
      return "";
    }
    boolean known = !mirror.keyless() && StagingSql.collocated(mirror.plan(), mirror.target());
    return " WITH (appendonly = false) DISTRIBUTED "
        + (known ? StagingSql.of(mirror.plan(), mirror.target()).distribution() : "RANDOMLY");
  }

  private long stream(
      Mirror mirror, Part part, Source source, Reading reading, LongConsumer progress)
      throws SQLException {
    RowDecoder decoder = source.decoder();
    String stamp = reading.stamped() ? source.table().stamp() : null;
    List<QueryReader.Query> queries = queries(mirror, part, source, stamp, reading.keys());
    int from = part.sources().indexOf(source);
    int[] places = part.given().stream().mapToInt(decoder::placeOf).toArray();
    CopyIn copy =
        session
            .jdbc()
            .unwrap(PGConnection.class)
            .getCopyAPI()
            .copyIn("COPY " + mirror.copy(part) + " FROM STDIN");
    try {
      long[] rows = {0};
      CopyText text = new CopyText();
      reader.read(
          source.name(),
          queries,
          reading.deadline(),
          batch -> {
            text.clear();
            for (QueryReader.Row row : batch) {
              RowDecoder.Decoded decoded = decoder.decode(row.fields());
              if (decoded != null) {
                String flaw = row.flaw() == null ? decoded.flaw() : row.flaw();
                text.beginRow(from);
                text.add(flaw == null ? null : mirror.plan().server().storable(flaw));
                text.add(stamp == null ? null : row.fields().values()[decoder.needed().size()]);
                add(decoded.cells(), places, text);
              }
            }
            copy.writeToCopy(text.array(), 0, text.length());
            rows[0] += batch.size();
            progress.accept(rows[0]);
          });
      return copy.endCopy();
    } finally {
      if (copy.isActive()) {
        copy.cancelCopy();
      }
    }
  }

  private List<QueryReader.Query> queries(
      Mirror mirror,
      Part part,
      Source source,
      @Nullable String stamp,
      @Nullable List<List<String>> keys) {
    String select =
        Stream.concat(
                source.decoder().needed().stream().map(field -> selected(source, part, field)),
                Stream.ofNullable(stamp))
            .collect(joining(", ", "SELECT ", " FROM " + source.table().from()));
    List<Clause> clauses =
        keys == null
            ? List.of(Clause.ALL)
            : new KeyFilter(source, mirror.identity(), mysql).clauses(keys);
    return clauses.stream()
        .map(clause -> new QueryReader.Query(select + clause.where(), clause.values()))
        .toList();
  }

  /** Money's text depends on the locale, and a stream writes an array as JSON does. */
  private static String selected(Source source, Part part, int field) {
    String sql = source.table().selected().get(field);
    String type = String.valueOf(source.table().shape().fields().get(field).type());
    boolean toJson =
        type.endsWith("[]")
            && part.given().stream()
                .anyMatch(
                    column ->
                        source.decoder().fieldOf(column) == field
                            && column.type().name().matches("jsonb?"));
    return toJson ? "to_json(" + sql + ")" : type.equals("money") ? sql + "::numeric" : sql;
  }

  private static void add(Cells cells, int[] places, CopyText text) {
    for (int place : places) {
      if (place >= 0 && cells.hasValue(place)) {
        text.add(cells.array(), cells.from(place), cells.to(place));
      } else {
        text.addNull();
      }
    }
    text.endRow();
  }

  @Override
  public void close() {
    reader.close();
  }
}
