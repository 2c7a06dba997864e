package dev.plumline.commit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.plumline.db.Session;
import dev.plumline.ledger.Commit;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.merge.sql.ParkedSql;
import dev.plumline.schema.Column;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import dev.plumline.stage.StagingSql;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter;
import dev.plumline.value.Converter.JsonKind;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * What a restore of format 1 does in the work schema. Each step runs inside a transaction, and can
 * be repeated.
 */
final class Format1Upgrade {
  private static final int KEYS_AT_ONCE = 50_000;
  private static final JsonMapper JSON =
      JsonMapper.builder().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS).build();

  private Format1Upgrade() {}

  /** Lets a commit set rows aside in the staging tables of a pending one. */
  static void addLots(Session session, Plan plan, Commit commit) throws SQLException {
    WorkSchema work = new WorkSchema(plan.job());
    for (String name : commit.byStagingTable().keySet()) {
      if (work.hasTable(session, name)
          && !session.exists(
              "SELECT 1 FROM pg_attribute WHERE attrelid = ?::regclass AND attname = '_lot'",
              work.table(name))) {
        session.execute(StagingSql.upgrade(plan.server(), work.table(name)));
        if (commit.rejects().stream().anyMatch(staged -> staged.stagingTable().equals(name))) {
          session.execute(StagingSql.upgradeRejects(work.table(name)));
        }
      }
    }
  }

  /**
   * Parks the keys that were refused. Format 1 wrote every known column of a row, and so kept no
   * list of them, but each has a reject. A key that is parked needlessly is only written whole once
   * more.
   */
  static void parkRefusedKeys(Session session, Plan plan) throws SQLException {
    WorkSchema work = new WorkSchema(plan.job());
    for (Target target : plan.targets().stream().filter(Target::merges).toList()) {
      List<Column> columns = target.keyColumns();
      List<Converter> converters = columns.stream().map(plan::converter).toList();
      Set<String> keys = new HashSet<>();
      session.each(
          "SELECT record FROM %s WHERE job = ? AND table_name = ? AND record LIKE '{%%'"
              .formatted(work.table("rejects")),
          1000,
          row -> {
            key(row.getString(1), columns, converters).ifPresent(keys::add);
            if (keys.size() == KEYS_AT_ONCE) {
              flush(session, plan, target, keys);
            }
          },
          work.job(),
          target.id());
      flush(session, plan, target, keys);
    }
  }

  private static void flush(Session session, Plan plan, Target target, Set<String> keys)
      throws SQLException {
    if (!keys.isEmpty()) {
      WorkSchema work = new WorkSchema(plan.job());

      work.add(session, plan.server(), work.parked());
      session.update(
          new ParkedSql(work).insertRefused(target, "SELECT unnest(?::text[]) AS _key"),
          (Object) keys.toArray(String[]::new));
      keys.clear();
    }
  }

  /** Empty for a record that is no row by column name, and so was not refused by the database. */
  private static Optional<String> key(
      String record, List<Column> columns, List<Converter> converters) {
    try {
      JsonNode row = JSON.readTree(record);
      Bytes key = new Bytes();
      for (int i = 0; i < columns.size(); i++) {
        JsonNode value = row.path(columns.get(i).name());
        byte[] text = (value.isTextual() ? value.textValue() : value.toString()).getBytes(UTF_8);
        Bytes stored = new Bytes();
        Converter converter = converters.get(i);
        if (!row.hasNonNull(columns.get(i).name())
            || !converter.fromJson(
                JsonKind.valueOf(value.getNodeType().name()), text, 0, text.length, stored)) {
          return Optional.empty();
        }
        Bytes form = new Bytes();
        converter.key(stored.array(), 0, stored.length(), form);
        key.appendSized(form.array(), 0, form.length());
      }
      return Optional.of(StagingSql.key(key.toArray()));
    } catch (JsonProcessingException | BadValueException e) {
      return Optional.empty();
    }
  }
}
