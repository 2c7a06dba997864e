package dev.plumline.schema;

import dev.plumline.config.TableSpec;
import dev.plumline.db.Fingerprint;
import java.io.Serializable;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An entry of the job file as it applies to one target: which records it takes, and its rules for
 * their fields, order, nulls and deletes.
 *
 * @param spec the entry, which a template shares among feeds
 * @param fields the {@code fields} setting, by the columns' exact names
 * @param source the first source table that reached it, if it was found through a record
 * @param spelling what that source table makes of the entry's name
 * @param revision orders the readings of a table's shape within a run. The plan's have 0
 */
public record Feed(
    TableSpec spec,
    Target target,
    Map<String, String> fields,
    @Nullable SourceTable source,
    @Nullable TableName spelling,
    long revision)
    implements Serializable {
  public Feed(TableSpec spec, Target target, Map<String, String> fields) {
    this(spec, target, fields, null, null, 0);
  }

  /** What its counts and rejects are stored under: its table's id. */
  public String id() {
    return target.id();
  }

  /** What its state is stored under. */
  public String name() {
    return target.name();
  }

  /** The same as a number, which is part of each stored key. */
  public long keyspace() {
    return Fingerprint.of(name());
  }

  /** Whether a record that is read twice shows twice, as an appended or an exported row. */
  public boolean accumulates() {
    return !target.merges() || spec.export() != null;
  }

  /** Whether its export's path has yet to be filled by a source table. */
  public boolean awaitsSource() {
    return source == null && spec.export() != null && spec.export().template();
  }

  public Feed at(long laterRevision) {
    return new Feed(spec, target, fields, source, spelling, laterRevision);
  }

  /**
   * The same over its table as that is now. A key that the table no longer declares stays.
   *
   * @throws dev.plumline.config.SetupException if the entry does not fit it
   */
  public Feed over(Table table) {
    Feed now =
        new FeedPlanner(spec, table.withLabelsOf(target.table()), false)
            .plan(target.keyNames(), target.mode() == TableSpec.Mode.KEYLESS);
    return new Feed(spec, now.target, now.fields, source, spelling, revision);
  }
}
