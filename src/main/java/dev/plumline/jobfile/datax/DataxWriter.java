package dev.plumline.jobfile.datax;

import dev.plumline.jobfile.sections.JobSection;
import dev.plumline.jobfile.sections.TableSection;
import dev.plumline.jobfile.syntax.ConfigNode;
import dev.plumline.jobfile.syntax.Option;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Translates a PostgreSQL writer's parameters into {@code target}, {@code batch} and the table. */
record DataxWriter(Parameters writer, Translation translation) {
  private static final Pattern UPSERT =
      Pattern.compile(
          "(?is)\\s*on\\s+conflict\\s*\\(([^()]+)\\)\\s*do\\s+update\\s+set\\s+(.+?)[\\s;]*");
  private static final Pattern ASSIGNMENT =
      Pattern.compile("(?i)\\s*(" + DataxColumns.NAME + ")\\s*=\\s*excluded\\.\\1\\s*");

  /** Translates all but the columns, which the reader has a say in. */
  DataxColumns translate(String plugin) {
    ConfigNode table = connection();
    translation.put(TableSection.TABLE_NAME, table);
    writer.copy("username", JobSection.USERNAME);
    writer.verbatim("password").ifPresent(value -> translation.put(JobSection.PASSWORD, value));
    sql(JobSection.SESSION, table, "session");
    sql(JobSection.PRE_SQL, table, "preSql", "preSQL");
    sql(JobSection.POST_SQL, table, "postSql", "postSQL");
    writer.copy("batchSize", JobSection.BATCH_SIZE);
    writer.copy("batchByteSize", JobSection.BATCH_BYTES);
    writer.copy(
        "batchTimeout",
        JobSection.BATCH_TIMEOUT,
        timeout -> Math.max(10, GoSyntax.millis(timeout, timeout.text())) + "ms");
    writer.withoutEffect(
        DataxJob.TUNING,
        "copy_queue_size",
        "num_copy_processor",
        "num_copy_writer",
        "commitSize",
        "parallelNumber");
    writer.withoutEffect(
        "a lost connection is retried for target.retry-for", "retryTimes", "retryIntervalTime");
    writer.refuse("remove it, and set job.setting.errorLimit.record", "segment_reject_limit");
    String conflicts = "remove it, and a row that conflicts goes to the rejects table";
    writer.refuse(conflicts, "insertIgnore", "ignoreInsert");
    // In adbpgwriter it is off by default, and also covers text. Elsewhere it is on, for numbers.
    if (plugin.equals("adbpg")) {
      writer.refuse("remove it, and set the reader's nullFormat to \"\"", "emptyAsNull");
    } else {
      writer.withoutEffect("an empty value for a number or a date is always null", "emptyAsNull");
    }
    DataxColumns columns = new DataxColumns(writer.need("column"), translation);
    mode(columns);
    translation.put(TableSection.NULLS, writer.node(), "overwrite");
    return columns;
  }

  /** Sets the URL, and gives the table's SQL name. */
  private ConfigNode connection() {
    Optional<ConfigNode> connections = writer.find("connection");
    if (connections.isPresent()) {
      Parameters connection = writer.open(only(connections.get(), "database"));
      ConfigNode table = connection.find("url").isPresent() ? goEtl(connection) : jdbc(connection);
      connection.close();
      writer.withoutEffect("jdbcUrl wins over it", "instanceName", "datasource");
      return table;
    }
    return writer.find("host").isPresent() ? hostAndPort() : jdbc(writer);
  }

  private ConfigNode jdbc(Parameters connection) {
    translation.put(JobSection.URL, GoSyntax.jdbcUrl(only(connection.jdbcUrl(), "database")));
    return only(connection.need("table"), "table");
  }

  private ConfigNode goEtl(Parameters connection) {
    translation.put(JobSection.URL, GoSyntax.url(connection.need("url"), "postgres"));
    return GoSyntax.table(connection.open(connection.need("table")), "postgres");
  }

  private ConfigNode hostAndPort() {
    ConfigNode host = writer.need("host");
    String url =
        "jdbc:postgresql://%s:%s/%s"
            .formatted(
                host.written(), writer.need("port").written(), writer.need("database").written());
    translation.put(JobSection.URL, Translation.template(host, url));
    ConfigNode table = only(writer.need("table"), "table");
    String schema = writer.find("schema").map(name -> name.written() + ".").orElse("");
    return Translation.template(table, schema + table.written());
  }

  private static ConfigNode only(ConfigNode list, String what) {
    if (list.items().size() > 1) {
      throw Parameters.cannotHonour(
          list, "Plumline does not spread rows over several, so name one " + what);
    }
    return list.items().get(0);
  }

  private void sql(Option<?> option, ConfigNode table, String... keys) {
    List<ConfigNode> statements =
        writer.list(keys).stream()
            .filter(sql -> !sql.text().isBlank())
            .map(sql -> Translation.template(sql, sql.written().replace("@table", table.written())))
            .toList();
    translation.putList(option, writer.node(), statements);
  }

  /** Copy and insert both append through a staging table, so the faster stands in for both. */
  private void mode(DataxColumns columns) {
    ConfigNode mode = writer.find("writeMode").orElse(Translation.literal(writer.node(), "insert"));
    switch (mode.text().toLowerCase(Locale.ROOT)) {
      case "insert", "copy", "copyin" -> {
        translation.put(TableSection.MODE, mode, "copy");
        writer.withoutEffect("writeMode is not upsert", "upsertSql");
      }
      case "upsert" -> {
        translation.put(TableSection.MODE, mode, "merge");
        writer.find("upsertSql").ifPresent(sql -> upsert(sql, columns.names()));
      }
      default -> throw mode.isNot("one of insert, copyIn, upsert");
    }
  }

  /** A merge overwrites every column that it writes, so that is all that the clause may say. */
  private void upsert(ConfigNode sql, List<String> written) {
    Matcher clause = UPSERT.matcher(sql.text());
    String advice =
        "list the writer's columns by name and write ON CONFLICT (key) DO UPDATE SET c = EXCLUDED.c for every other one, or remove it to merge all columns by the primary key";
    if (!clause.matches() || written.isEmpty()) {
      throw Parameters.cannotHonour(sql, advice);
    }
    List<String> key = Stream.of(clause.group(1).split(",")).map(DataxColumns::unquote).toList();
    Set<String> covered = new HashSet<>(key);
    for (String part : clause.group(2).split(",", -1)) {
      Matcher assignment = ASSIGNMENT.matcher(part);
      if (!assignment.matches()) {
        throw Parameters.cannotHonour(sql, advice);
      }
      covered.add(DataxColumns.unquote(assignment.group(1)));
    }
    if (!covered.equals(Set.copyOf(written))) {
      throw Parameters.cannotHonour(sql, advice);
    }
    translation.putList(
        TableSection.KEY, sql, key.stream().map(name -> Translation.literal(sql, name)).toList());
  }
}
