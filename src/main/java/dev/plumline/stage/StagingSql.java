package dev.plumline.stage;

import static java.util.stream.Collectors.joining;

import dev.plumline.db.Server;
import dev.plumline.schema.Column;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Table.Distribution;
import dev.plumline.schema.Target;
import dev.plumline.value.ColumnType;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The definitions of staging tables. Every row starts with {@code _id}, by which a commit picks it,
 * and {@code _after}, the last checkpoint that its writer had passed. A target's columns are {@code
 * c0}, {@code c1} and so on, so that no name of the user's can clash with these.
 */
public final class StagingSql {
  private static final String NULLS = "_nulls varbit";
  private static final List<String> LOT_COLUMNS = List.of("_lot int", "_reason text");

  private static final Pattern MAY_BE_LONG =
      Pattern.compile("(c\\d+) (text|character varying|bytea|jsonb?)");

  private StagingSql() {}

  /**
   * A staging table's columns.
   *
   * @param written those that writers fill, each with its type
   * @param distribution what follows {@code DISTRIBUTED} on Greenplum
   */
  public record StagingTable(List<String> written, String distribution) {
    /** The clause that names the written columns. */
    String names() {
      return written.stream()
          .map(column -> column.substring(0, column.indexOf(' ')))
          .collect(joining(", ", " (", ")"));
    }

    /** The place of {@code c0}. */
    int firstCell() {
      return written.indexOf(NULLS) + 1;
    }

    List<String> types() {
      return written.stream().map(column -> column.substring(column.indexOf(' ') + 1)).toList();
    }

    /** The statements that keep the database from trying to compress long values. */
    List<String> uncompressed(String name) {
      return written.stream()
          .map(MAY_BE_LONG::matcher)
          .filter(Matcher::matches)
          .map(
              column ->
                  "ALTER TABLE %s ALTER %s SET STORAGE EXTERNAL".formatted(name, column.group(1)))
          .toList();
    }

    public String create(Server server, String name) {
      return "CREATE TABLE IF NOT EXISTS %s (%s, %s) %s"
          .formatted(
              name,
              String.join(", ", written),
              String.join(", ", LOT_COLUMNS),
              server.greenplum()
                  ? "WITH (appendonly = false) DISTRIBUTED " + distribution
                  : "WITH (autovacuum_enabled = false); " + identify(name));
    }
  }

  /** In a database that publishes all its tables, no row could be set aside without this. */
  private static String identify(String name) {
    return "ALTER TABLE " + name + " REPLICA IDENTITY FULL";
  }

  /** Gives a staging table of format 1 what a commit needs to set rows aside. */
  public static String upgrade(Server server, String name) {
    return "ALTER TABLE %s ADD %s".formatted(name, String.join(", ADD ", LOT_COLUMNS))
        + (server.greenplum() ? "" : "; " + identify(name));
  }

  public static StagingTable forRejects() {
    return new StagingTable(
        List.of(
            "_id bigint",
            "_after bigint",
            "table_name text",
            "origin text",
            "reason text",
            "record text",
            "raw bytea",
            "note bigint",
            "file bigint",
            "line bigint",
            "context bytea"),
        "RANDOMLY");
  }

  /** Gives a table of format 1's rejects the columns of their notes, which stay NULL. */
  public static String upgradeRejects(String name) {
    return "ALTER TABLE "
        + name
        + " ADD note bigint, ADD file bigint, ADD line bigint, ADD context bytea";
  }

  /** Whether a table's rows are staged with their {@code _key} and {@code _stale}. */
  public static boolean keyed(Plan plan, Target target) {
    return target.merges() && !plan.bounded();
  }

  /** A further condition on a keyed row: that its value in this place is not stale. */
  public static String fresh(int place) {
    return " AND coalesce(get_bit(_stale, " + place + "), 0) = 0";
  }

  /** The text of {@code _key}, which is equal just when the keys are. */
  public static String key(byte[] stored) {
    return Base64.getEncoder().encodeToString(stored);
  }

  /**
   * {@code _nulls} has a bit for each column, set where a NULL is given rather than nothing, and
   * {@code _stale} one that is set where a stored row keeps its value.
   */
  public static StagingTable of(Plan plan, Target target) {
    List<String> columns =
        new ArrayList<>(List.of("_id bigint", "_after bigint", "_source text", "_line bigint"));
    columns.addAll(
        target.merges()
            ? List.of("_delete boolean", "_live boolean")
            : List.of("_file bigint", "_part int"));
    columns.add(NULLS);
    for (int place = 0; place < target.columns().size(); place++) {
      Column column = target.columns().get(place);
      columns.add("c" + place + " " + (typed(plan, column) ? stagedType(column.type()) : "text"));
    }
    if (keyed(plan, target)) {
      columns.addAll(List.of("_key text", "_stale varbit"));
    } else if (target.keyless()) {
      columns.addAll(List.of("_delete boolean", "_live boolean"));
    }
    return new StagingTable(columns, distribution(plan, target));
  }

  /**
   * A value that the job cannot vouch for is staged as text and cast in the commit, where its
   * refusal costs only its row. So is a float on Greenplum 6, whose segments would print it with
   * too few digits when its row waits or is rejected.
   */
  private static boolean typed(Plan plan, Column column) {
    Server server = plan.server();
    boolean printsShort =
        server.greenplum()
            && server.version() < 120000
            && column.type().name().matches("_?float[48]");
    return plan.converter(column).checked() && !printsShort;
  }

  /** Money's text depends on {@code lc_monetary}, and its cast from a number does not. */
  private static String stagedType(ColumnType type) {
    return isMoney(type) ? "numeric" : type.sql();
  }

  public static boolean isMoney(ColumnType type) {
    return type.is("money");
  }

  /** Whether each staged row can be put on the segment that holds its target row. */
  public static boolean collocated(Plan plan, Target target) {
    Distribution policy = target.table().distribution();
    IntPredicate known =
        place ->
            place >= 0
                && (!target.merges() || target.key().contains(place))
                && typed(plan, target.columns().get(place));
    return policy.kind() == Distribution.Kind.HASH
        && policy.columns().stream().mapToInt(target::place).allMatch(known);
  }

  /**
   * Where a merge cannot know a row's segment, every segment gets the staged row, so that the
   * target's rows stay where they are.
   */
  private static String distribution(Plan plan, Target target) {
    if (!collocated(plan, target)) {
      return target.merges() ? "REPLICATED" : "RANDOMLY";
    }
    Distribution policy = target.table().distribution();
    StringJoiner by = new StringJoiner(", ", "BY (", ")");
    for (int i = 0; i < policy.columns().size(); i++) {
      by.add("c" + target.place(policy.columns().get(i)) + " " + policy.operatorClasses().get(i));
    }
    return by.toString();
  }
}
