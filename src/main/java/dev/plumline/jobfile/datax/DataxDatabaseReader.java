package dev.plumline.jobfile.datax;

import static java.util.stream.Collectors.joining;

import dev.plumline.jobfile.sections.SourceSection;
import dev.plumline.jobfile.syntax.ConfigNode;
import dev.plumline.source.jdbc.JdbcInput;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Translates a database reader into queries whose columns go to the writer's by position. */
final class DataxDatabaseReader {
  private static final Pattern SHARDS = Pattern.compile("([\\w.]+)\\[(\\d{1,4})-(\\d{1,4})](.*)");

  private final Parameters reader;
  private final Translation translation;
  private final DataxColumns columns;
  private final List<ConfigNode> urls = new ArrayList<>();
  private final List<ConfigNode> tables = new ArrayList<>();
  private final List<ConfigNode> queries = new ArrayList<>();

  DataxDatabaseReader(Parameters reader, Translation translation, DataxColumns columns) {
    this.reader = reader;
    this.translation = translation;
    this.columns = columns;
  }

  void translate(String plugin) {
    queries.addAll(reader.list("querySql", "querySQL"));
    for (ConfigNode entry : reader.list("connection")) {
      Parameters connection = reader.open(entry);
      if (connection.find("url").isPresent()) {
        goEtl(connection, plugin);
      } else {
        queries.addAll(connection.list("querySql"));
        jdbc(connection);
      }
      connection.close();
    }
    if (urls.isEmpty()) {
      jdbc(reader);
    } else {
      reader.withoutEffect("jdbcUrl wins over it", "instanceName", "datasource");
    }
    for (ConfigNode url : urls) {
      if (!url.text().equals(urls.get(0).text())) {
        throw Parameters.cannotHonour(
            url, "a job reads one database, so give each its own job file");
      }
    }
    translation.put(SourceSection.TYPE, reader.node(), "jdbc");
    translation.put(JdbcInput.POSITIONAL, reader.node(), "true");
    translation.put(JdbcInput.URL, urls.get(0));
    // Those tools set no zone, so their conditions and timestamps go by the server's clock.
    if (JdbcInput.isMysql(urls.get(0).text())) {
      translation.put(JdbcInput.SESSION_ZONE, urls.get(0), "server");
    }
    reader.copy("username", JdbcInput.USERNAME);
    reader.verbatim("password").ifPresent(value -> translation.put(JdbcInput.PASSWORD, value));
    reader.withoutEffect(
        DataxJob.TUNING, "fetchSize", "splitFactor", "splitMode", "samplePercentage");
    String advice = "remove it, and say the same in the URL's parameters or in querySql";
    reader.refuse(advice, "session", "hint", "mandatoryEncoding", "trimChar");
    if (queries.isEmpty()) {
      select();
    } else {
      reader.withoutEffect("querySql wins over it", "column", "where", "splitPk", "split");
      if (!tables.isEmpty()) {
        translation.note(tables.get(0), "has no effect: querySql wins over it");
      }
    }
    translation.putList(JdbcInput.QUERY, reader.node(), queries);
  }

  private void jdbc(Parameters connection) {
    List<ConfigNode> alternatives = connection.jdbcUrl().items();
    String remark = "has no effect: only the first address is tried";
    alternatives.stream().skip(1).forEach(spare -> translation.note(spare, remark));
    urls.add(GoSyntax.jdbcUrl(alternatives.get(0)));
    for (ConfigNode entry : connection.list("table")) {
      // In SQL, "a, b" would be a join. To DataX it is two tables.
      String text = entry.text();
      Stream<String> names = text.contains("(") ? Stream.of(text) : Stream.of(text.split(","));
      names.forEach(name -> addShards(Translation.literal(entry, name.strip())));
    }
  }

  private void goEtl(Parameters connection, String plugin) {
    urls.add(GoSyntax.url(connection.need("url"), plugin));
    Optional<Parameters> named = connection.find("table").map(connection::open);
    named.ifPresent(table -> tables.add(GoSyntax.table(table, plugin)));
  }

  /** DataX reads {@code t_[00-15]} as sixteen tables. */
  private void addShards(ConfigNode table) {
    Matcher range = SHARDS.matcher(table.text().strip());
    if (!range.matches()) {
      tables.add(table);
      return;
    }
    int first = Integer.parseInt(range.group(2));
    int last = Integer.parseInt(range.group(3));
    String digits = "%0" + range.group(first <= last ? 2 : 3).length() + "d";
    for (int shard = Math.min(first, last); shard <= Math.max(first, last); shard++) {
      String name = range.group(1) + String.format(Locale.ROOT, digits, shard) + range.group(4);
      tables.add(Translation.literal(table, name));
    }
  }

  private void select() {
    if (tables.isEmpty()) {
      throw reader.node().error("needs table or querySql");
    }
    List<ConfigNode> selected = reader.need("column").items();
    String list = selected.stream().map(ConfigNode::written).collect(joining(", "));
    String where =
        reader
            .find("where")
            .filter(condition -> !condition.text().isBlank())
            .map(condition -> " WHERE " + condition.written().replaceFirst("[\\s;]+$", ""))
            .orElse("");
    String select = "SELECT " + list + " FROM ";
    for (ConfigNode table : tables) {
      queries.add(Translation.template(table, select + table.written() + where));
    }
    reader.find("splitPk").ifPresent(key -> splitBy(key, selected));
    reader.within(
        "split",
        split -> {
          split.find("key").ifPresent(key -> splitBy(key, selected));
          split.withoutEffect(DataxJob.TUNING, "timeAccuracy");
          split.refuse("remove it, and bound the rows in where", "range");
        });
    // One entry may hold several columns, as in "a, b" or "t.*".
    if (!list.contains("*") && selected.stream().noneMatch(column -> column.text().contains(","))) {
      columns.expect(reader.need("column"));
    }
  }

  private void splitBy(ConfigNode key, List<ConfigNode> selected) {
    if (DataxColumns.isStar(selected)
        || selected.stream().anyMatch(column -> bare(column).equalsIgnoreCase(bare(key)))) {
      translation.put(JdbcInput.SPLIT_BY, key, bare(key));
    } else {
      translation.note(key, "has no effect: only a column that is read can split the query");
    }
  }

  private static String bare(ConfigNode name) {
    return name.text().strip().replaceAll("^[\"`\\[]|[\"`\\]]$", "");
  }
}
