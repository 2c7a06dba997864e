package dev.plumline.retry;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.plumline.change.Event.Change;
import dev.plumline.change.LoadedRow;
import dev.plumline.change.MarkedRow;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import dev.plumline.fold.KeyForm;
import dev.plumline.ledger.KeyText;
import dev.plumline.ledger.Markers;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.retry.KeyMarker.TableKey;
import dev.plumline.retry.Retrial.Part;
import dev.plumline.schema.Column;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.flink.util.function.FunctionUtils;
import org.jspecify.annotations.Nullable;

/** All markers of the keys that a batch of rejects is about. The caller holds the commit lock. */
final class BatchMarkers {
  private final Session session;
  private final Plan plan;
  private final Markers markers;
  private final IdentityHashMap<Part, TableKey> keys = new IdentityHashMap<>();
  private final Map<TableKey, List<KeyMarker>> byKey = new HashMap<>();
  private final Map<List<?>, List<KeyMarker>> byReject = new HashMap<>();

  BatchMarkers(Session session, Plan plan, List<Retrial> batch) throws SQLException {
    this.session = session;
    this.plan = plan;
    markers = new Markers(new WorkSchema(plan.job()));
    markers.create(session, plan.server());
    for (List<Part> parts : byTable(batch.stream().flatMap(one -> one.parts().stream()).toList())) {
      Target target = parts.get(0).target();
      String text = KeyText.ofStored(plan, target, place -> "g.k" + place);
      session.each(
          "SELECT i, " + text + " FROM " + keyValues(parts) + " g",
          0,
          row -> keys.put(parts.get(row.getInt(1)), new TableKey(target.id(), row.getString(2))));
    }
    session.each(
        """
        SELECT table_name, key, id, reject, run, marked, overtaken, deleted, latest FROM %s
        WHERE (NOT settled OR loaded IS NOT NULL) AND (table_name, key) IN (SELECT unnest(?::text[]), unnest(?::text[])) ORDER BY reject"""
            .formatted(markers.table()),
        0,
        row -> add(new TableKey(row.getString(1), row.getString(2)), read(row)),
        texts(keys.values(), TableKey::table),
        texts(keys.values(), TableKey::text));
  }

  private static Collection<List<Part>> byTable(List<Part> parts) {
    return parts.stream()
        .filter(part -> part.target().merges())
        .collect(groupingBy(part -> part.target().id()))
        .values();
  }

  /**
   * A subquery for the parts' places in their list, {@code i}, and their keys: {@code k0} and so
   * on.
   */
  private static String keyValues(List<Part> parts) {
    StringJoiner columns = new StringJoiner(", ", "(SELECT ", ")");
    columns.add("generate_series(0, " + (parts.size() - 1) + ") AS i");
    List<Map<String, @Nullable String>> values = parts.stream().map(Part::values).toList();
    List<String> names = parts.get(0).target().keyNames();
    for (String name : names) {
      String array = Sql.array(values.stream().map(row -> String.valueOf(row.get(name))).toList());
      columns.add("unnest(" + Sql.literal(array) + "::text[]) AS k" + names.indexOf(name));
    }
    return columns.toString();
  }

  private static KeyMarker read(ResultSet row) throws SQLException {
    byte[] marked = row.getBytes("marked");
    return new KeyMarker(
        row.getLong("id"),
        row.getTimestamp("reject").toInstant(),
        row.getString("run"),
        marked == null
            ? null
            : FunctionUtils.uncheckedFunction(MarkedRow.FORMAT::fromBytes).apply(marked),
        Set.copyOf(Session.strings(row, row.findColumn("overtaken"))),
        row.getBoolean("deleted"),
        row.getBytes("latest"));
  }

  private void add(TableKey key, KeyMarker marker) {
    byKey.computeIfAbsent(key, unused -> new ArrayList<>()).add(marker);
    byReject
        .computeIfAbsent(List.of(key, marker.reject()), unused -> new ArrayList<>())
        .add(marker);
  }

  TableKey key(Part part) {
    return requireNonNull(keys.get(part));
  }

  List<KeyMarker> of(TableKey key) {
    return byKey.getOrDefault(key, List.of());
  }

  /** The marker that a reject has on a part's key. */
  Optional<KeyMarker> of(Retrial retrial, Part part) {
    return byReject.getOrDefault(List.of(key(part), retrial.reject().id()), List.of()).stream()
        .filter(marker -> marker.mayBeOf(part.feed()))
        .findFirst();
  }

  /** The keys among those of these parts that their tables have. */
  List<TableKey> stored(List<Part> all) throws SQLException {
    List<TableKey> stored = new ArrayList<>();
    for (List<Part> parts : byTable(all)) {
      Target target = parts.get(0).target();
      List<Column> key = target.keyColumns();
      String query =
          IntStream.range(0, key.size())
              .mapToObj(
                  place ->
                      "t.%s = g.k%s::%s"
                          .formatted(key.get(place).sql(), place, key.get(place).type().sql()))
              .collect(
                  joining(
                      " AND ",
                      "SELECT i FROM %s g JOIN %s t ON "
                          .formatted(keyValues(parts), target.table().sql()),
                      ""));
      // One key that only the database can judge, and refuses, leaves all in doubt.
      if (session
          .refusal(
              inside -> inside.each(query, 0, row -> stored.add(key(parts.get(row.getInt(1))))))
          .isPresent()) {
        parts.forEach(part -> stored.add(key(part)));
      }
    }
    return stored;
  }

  /** Gives parts of rejects new markers, which nothing has overtaken, in place of any they have. */
  void adopt(List<Map.Entry<Retrial, Part>> parts) throws SQLException {
    List<KeyMarker> old =
        parts.stream().flatMap(part -> of(part.getKey(), part.getValue()).stream()).toList();
    String ids = Sql.array(old.stream().map(marker -> Long.toString(marker.id())).toList());
    markers.settle(session, "id IN (SELECT unnest(" + Sql.literal(ids) + "::bigint[]))");
    session.update(
        """
        INSERT INTO %s (id, reject, run, table_name, key, marked, overtaken, deleted)
        SELECT unnest(?::bigint[]), unnest(?::timestamptz[]), '', unnest(?::text[]), unnest(?::text[]), unnest(?::bytea[]), '{}', false"""
            .formatted(markers.table()),
        texts(parts, unused -> Long.toString(ThreadLocalRandom.current().nextLong(Long.MAX_VALUE))),
        texts(parts, part -> part.getKey().reject().id().toString()),
        texts(parts, part -> key(part.getValue()).table()),
        texts(parts, part -> key(part.getValue()).text()),
        texts(parts, part -> part.getKey().isRow() ? null : marked(part.getValue())));
  }

  private String marked(Part part) {
    Change change = part.change();
    long form = KeyForm.of(plan, part.feed()).fingerprint();
    var row =
        new MarkedRow(
            part.feed().name(),
            change.keyspace(),
            form,
            change.key(),
            change.order(),
            change.file(),
            change.origin(),
            change.part());
    return bytea(FunctionUtils.uncheckedFunction(MarkedRow.FORMAT::toBytes).apply(row));
  }

  /** Stores what has now overtaken the markers of rejects that stay. */
  void update(List<KeyMarker> changed) throws SQLException {
    if (!changed.isEmpty()) {
      session.update(
          """
          UPDATE %s m SET overtaken = g.overtaken::text[], deleted = g.deleted, latest = g.latest
          FROM (SELECT unnest(?::bigint[]) AS id, unnest(?::text[]) AS overtaken, unnest(?::boolean[]) AS deleted, unnest(?::bytea[]) AS latest) g
          WHERE m.id = g.id"""
              .formatted(markers.table()),
          texts(changed, marker -> Long.toString(marker.id())),
          texts(changed, marker -> Sql.array(List.copyOf(marker.overtaken()))),
          texts(changed, marker -> Boolean.toString(marker.deleted())),
          texts(changed, marker -> marker.latest() == null ? null : bytea(marker.latest())));
    }
  }

  /** Leaves what was written, by marker, for the job's state to learn. */
  void loaded(Map<Long, LoadedRow> rows) throws SQLException {
    if (!rows.isEmpty()) {
      session.update(
          "UPDATE %s m SET loaded = g.loaded FROM (SELECT unnest(?::bigint[]) AS id, unnest(?::bytea[]) AS loaded) g WHERE m.id = g.id"
              .formatted(markers.table()),
          texts(rows.keySet(), String::valueOf),
          texts(
              rows.values(),
              row -> bytea(FunctionUtils.uncheckedFunction(LoadedRow.FORMAT::toBytes).apply(row))));
    }
  }

  private static String bytea(byte[] bytes) {
    return "\\x" + HexFormat.of().formatHex(bytes);
  }

  private static <T> Object texts(Collection<T> items, Function<T, @Nullable String> text) {
    return items.stream().map(text).toArray(String[]::new);
  }

  /** The marker of a reject's part, if it has one that still holds. */
  Optional<KeyMarker> holding(Retrial retrial, Part part) {
    return part.target().merges()
        ? of(retrial, part).filter(marker -> marker.holdsFor(part))
        : Optional.empty();
  }
}
