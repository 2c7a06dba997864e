package dev.plumline.ledger;

import dev.plumline.db.Server;
import dev.plumline.schema.FoundTables;
import dev.plumline.schema.Shares;
import java.util.List;

/**
 * The tables of the work schema, by the format that added them.
 *
 * <p>Jobs of several releases share a work schema, so a step only adds tables, and an upgrade makes
 * those that are missing. {@code plumline_format} names the earliest format whose jobs can go on
 * beside the latest.
 */
public final class WorkSchemaFormat {
  /** What {@code plumline_format} holds. */
  static final int COMPATIBLE = 1;

  private static final String BY_JOB = "BY (job)";

  private static final List<Definition> FORMAT_1 =
      List.of(
          new Definition(
              "jobs",
              "job text NOT NULL, run text NOT NULL, submitted bigint NOT NULL, tables text[] NOT NULL",
              BY_JOB),
          new Definition(
              "commits",
              """
              job text NOT NULL, number bigint NOT NULL, token text NOT NULL, run text NOT NULL, bounded boolean NOT NULL,
              checkpoint bigint NOT NULL, committed_at timestamptz NOT NULL,
              records bigint NOT NULL, skipped bigint NOT NULL, unreadable bigint NOT NULL""",
              BY_JOB),
          new Definition(
              "table_commits",
              """
              job text NOT NULL, number bigint NOT NULL, table_name text NOT NULL, committed_at timestamptz NOT NULL,
              millis bigint NOT NULL, records bigint NOT NULL, inserted bigint NOT NULL, updated bigint NOT NULL,
              deleted bigint NOT NULL, rejected bigint NOT NULL, dropped_fields bigint NOT NULL, warnings text[] NOT NULL""",
              BY_JOB),
          new Definition(
              "rejects",
              """
              job text NOT NULL, table_name text, origin text NOT NULL, reason text NOT NULL, record text, raw bytea,
              rejected_at timestamptz NOT NULL""",
              "RANDOMLY"),
          new Definition(
              "exports",
              """
              job text NOT NULL, table_name text NOT NULL, prefix text NOT NULL, path text NOT NULL, format text NOT NULL,
              columns text NOT NULL""",
              BY_JOB));

  private static final List<Definition> FORMAT_2 =
      List.of(
          new Definition(
              PositionLog.TABLE,
              """
              job text NOT NULL, bounded boolean NOT NULL, number bigint NOT NULL, token text NOT NULL,
              whole boolean NOT NULL, content bytea NOT NULL""",
              BY_JOB),
          new Definition(
              Outbox.TABLE,
              """
              job text NOT NULL, run text NOT NULL, bounded boolean NOT NULL, table_name text NOT NULL, path text NOT NULL,
              handle text NOT NULL, lost text""",
              BY_JOB),
          new Definition(
              RunLog.HEARTBEATS,
              """
              job text NOT NULL, run text NOT NULL, bounded boolean NOT NULL, submitted bigint NOT NULL,
              heard_at timestamptz NOT NULL, state text NOT NULL, started_at timestamptz NOT NULL,
              caught_up_at timestamptz, behind boolean NOT NULL, backlog bigint NOT NULL""",
              BY_JOB),
          new Definition(
              RejectNotes.TABLE,
              """
              job text NOT NULL, rejected_at timestamptz NOT NULL, context bytea, digest text,
              deletes boolean NOT NULL, live boolean NOT NULL""",
              "BY (rejected_at)"),
          new Definition(
              TableWrites.TABLE,
              "job text NOT NULL, table_name text NOT NULL, kind text NOT NULL, written_at timestamptz NOT NULL",
              BY_JOB),
          new Definition(
              Ledger.FURTHER_ROWS,
              "job text NOT NULL, run text NOT NULL, total bigint NOT NULL",
              BY_JOB),
          new Definition(
              RunLog.FAILURES,
              """
              job text NOT NULL, run text NOT NULL, bounded boolean NOT NULL, submitted bigint NOT NULL,
              failed_at timestamptz NOT NULL, message text NOT NULL""",
              BY_JOB),
          new Definition(
              FoundTables.TABLE,
              """
              job text NOT NULL, schema text NOT NULL, name text NOT NULL, source text[] NOT NULL,
              keyless boolean NOT NULL, key text[] NOT NULL, found_at timestamptz NOT NULL""",
              BY_JOB),
          new Definition(
              Shares.TABLE,
              """
              job text NOT NULL, table_name text NOT NULL, number int NOT NULL, source text,
              columns text[] NOT NULL, noted_at timestamptz NOT NULL""",
              BY_JOB),
          new Definition(
              DdlLog.TABLE,
              "job text NOT NULL, table_name text NOT NULL, statement text NOT NULL, origin text NOT NULL, applied_at timestamptz NOT NULL",
              BY_JOB),
          new Definition(
              DdlLog.MADE,
              """
              job text NOT NULL, table_name text NOT NULL, with_table boolean NOT NULL, columns text[] NOT NULL,
              fields bigint[] NOT NULL, made_at timestamptz NOT NULL""",
              BY_JOB),
          new Definition(
              SourceTables.TABLE,
              "job text NOT NULL, number bigint NOT NULL, source text NOT NULL, table_name text, skipped bigint NOT NULL, by_name boolean NOT NULL",
              BY_JOB));

  private WorkSchemaFormat() {}

  /** A job's own table of parked rows, which format 2 makes when the job first needs it. */
  static Definition parked(String job) {
    return new Definition(
        "parked_" + StagingName.fingerprint(job),
        """
        table_name text NOT NULL, key_columns text NOT NULL, since timestamptz NOT NULL,
        _id bigint, _lot int, _reason text, _source text, _line bigint, _record text, records bigint,
        _key text, _delete boolean, _live boolean, cells jsonb, stale text[]""",
        "BY (_key)");
  }

  /** A job's own table of {@link Markers}, which comes with its first reject. */
  static Definition markers(String job) {
    return new Definition(
        "markers_" + StagingName.fingerprint(job),
        """
        id bigint NOT NULL, reject timestamptz NOT NULL, run text NOT NULL, table_name text NOT NULL, key text NOT NULL,
        marked bytea, overtaken text[] NOT NULL, deleted boolean NOT NULL, latest bytea, reported text,
        settled boolean NOT NULL DEFAULT false, loaded bytea""",
        "BY (id)");
  }

  /** Every step's tables, in the order of the steps. */
  static List<Definition> tables() {
    return List.of(FORMAT_1, FORMAT_2).stream().flatMap(List::stream).toList();
  }

  /**
   * One of Plumline's own tables.
   *
   * @param distribution what follows {@code DISTRIBUTED} on Greenplum
   */
  public record Definition(String name, String columns, String distribution) {
    String create(WorkSchema work, Server server) {
      String table = work.table(name);
      // In a database that publishes all its tables, no row could be deleted without an identity.
      return "CREATE TABLE %s (%s)".formatted(table, columns)
          + (server.greenplum()
              ? " WITH (appendonly = false) DISTRIBUTED " + distribution
              : "; ALTER TABLE " + table + " REPLICA IDENTITY FULL");
    }
  }
}
