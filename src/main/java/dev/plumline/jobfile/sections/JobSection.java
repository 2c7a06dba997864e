package dev.plumline.jobfile.sections;

import static dev.plumline.jobfile.syntax.SettingTypes.atLeast;
import static dev.plumline.jobfile.syntax.SettingTypes.duration;
import static dev.plumline.jobfile.syntax.SettingTypes.properties;
import static dev.plumline.jobfile.syntax.SettingTypes.whole;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.config.GpfdistSpec;
import dev.plumline.config.JobSpec;
import dev.plumline.config.Login;
import dev.plumline.config.Secret;
import dev.plumline.config.SetupErrors;
import dev.plumline.config.SourceSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.config.TargetSpec;
import dev.plumline.jobfile.syntax.ConfigNode;
import dev.plumline.jobfile.syntax.Locations;
import dev.plumline.jobfile.syntax.Option;
import dev.plumline.jobfile.syntax.Section;
import dev.plumline.jobfile.syntax.SettingTypes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the top of a job file into the job. */
public final class JobSection {
  public static final Option<String> NAME = Option.of("name", SettingTypes::word);
  public static final Option<String> TRACE_ID = Option.of("trace-id", SettingTypes::word);
  private static final Option<Secret> UPSTREAM_URL = Option.of("upstream.url", SettingTypes::url);
  private static final Option<Secret> UPSTREAM_USERNAME =
      Option.verbatim("upstream.username", SettingTypes::secret, null);
  private static final Option<Secret> UPSTREAM_PASSWORD =
      Option.verbatim("upstream.password", SettingTypes::secret, null);
  public static final Option<Secret> URL = Option.of("target.url", SettingTypes::url);
  public static final Option<Secret> USERNAME =
      Option.verbatim("target.username", SettingTypes::secret, null);
  public static final Option<Secret> PASSWORD =
      Option.verbatim("target.password", SettingTypes::secret, null);
  private static final Option<String> WORK_SCHEMA =
      Option.of("target.work-schema", SettingTypes::word, "plumline");
  private static final Option<Duration> RETRY_FOR =
      Option.of("target.retry-for", node -> duration(node, 0), "1h");
  public static final Option<List<String>> SESSION = Option.words("target.session");
  private static final Option<List<String>> INIT_SQL = Option.words("target.init-sql");
  public static final Option<List<String>> PRE_SQL = Option.words("target.pre-sql");
  public static final Option<List<String>> POST_SQL = Option.words("target.post-sql");
  private static final Option<Secret> GPFDIST_BIND =
      Option.of("target.gpfdist.bind", SettingTypes::url);
  private static final Option<Secret> GPFDIST_HOST =
      Option.of("target.gpfdist.host", SettingTypes::url);
  private static final Option<GpfdistSpec.Ports> GPFDIST_PORTS =
      Option.of("target.gpfdist.ports", JobSection::ports, "0");
  public static final Option<Integer> BATCH_SIZE = Option.of("batch.size", atLeast(1), "100000");
  public static final Option<Long> BATCH_BYTES =
      Option.of("batch.bytes", SettingTypes::size, "64mb");
  // Flink takes no checkpoint interval below 10 ms.
  public static final Option<Duration> BATCH_TIMEOUT =
      Option.of("batch.timeout", node -> duration(node, 10), "5s");
  private static final Option<Optional<Duration>> TTL =
      Option.of("state.ttl", JobSection::ttl, "7d");
  public static final Option<Long> ERROR_LIMIT =
      Option.of("errors.limit", node -> whole(node, 0, Long.MAX_VALUE));
  public static final Option<Double> ERROR_FRACTION =
      Option.of("errors.fraction", SettingTypes::fraction);
  private static final Option<Duration> ERROR_WAIT =
      Option.of("errors.wait", node -> duration(node, 0), "1h");
  public static final Option<Map<String, Secret>> FLINK = Option.of("flink", properties(";"));

  private JobSection() {}

  /** Every setting of the job file, in the order of a file. The manual follows this list. */
  public static List<Option<?>> options() {
    Set<Option<?>> options = new LinkedHashSet<>(List.of(NAME, TRACE_ID));
    options.addAll(SourceSection.options());
    options.addAll(Option.declaredIn(JobSection.class));
    options.addAll(Option.declaredIn(TableSection.class));
    return List.copyOf(options);
  }

  public static JobSpec read(ConfigNode root) {
    Section job = Section.root(root, JobSection.options());
    SetupErrors wrong = new SetupErrors();
    var name = wrong.read(() -> name(job));
    var source = wrong.read(() -> SourceSection.read(job.section(job.need("source"), "source")));
    var upstream =
        job.find("upstream")
            .flatMap(node -> wrong.read(() -> upstream(job.section(node, "upstream"))));
    var target = wrong.read(() -> target(job.section(job.need("target"), "target")));
    var batch = wrong.read(() -> batch(job.section("batch")));
    var ttl = wrong.read(() -> job.section("state").get(TTL));
    var errors = wrong.read(() -> errorLimit(job.section("errors")));
    // What an entry may say depends on the source.
    var tables = source.flatMap(known -> wrong.read(() -> tables(job, known)));
    wrong.throwIfAny();
    return new JobSpec(
        name.orElseThrow(),
        source.orElseThrow(),
        upstream.orElse(null),
        target.orElseThrow(),
        batch.orElseThrow(),
        ttl.orElseThrow().orElse(null),
        errors.orElseThrow(),
        job.map(FLINK),
        tables.orElseThrow(),
        job.orNull(TRACE_ID));
  }

  private static JobSpec.Batch batch(Section batch) {
    return new JobSpec.Batch(
        batch.get(BATCH_SIZE), batch.get(BATCH_BYTES), batch.get(BATCH_TIMEOUT));
  }

  private static JobSpec.ErrorLimit errorLimit(Section errors) {
    return new JobSpec.ErrorLimit(
        errors.orNull(ERROR_LIMIT), errors.orNull(ERROR_FRACTION), errors.get(ERROR_WAIT));
  }

  private static Optional<Duration> ttl(ConfigNode node) {
    return node.text().equalsIgnoreCase("never")
        ? Optional.empty()
        : Optional.of(duration(node, 1));
  }

  private static String name(Section job) {
    String name = job.find(NAME).orElse(Locations.baseName(job.node().place().file()));
    if (!name.matches("(?!\\.\\.?$)[^/\\\\\\p{Cntrl}]{1,200}")) {
      String problem =
          "cannot name the job's state directory; choose up to 200 characters, with no slash";
      throw job.error(NAME, "\"" + name + "\" " + problem);
    }
    return name;
  }

  private static Login upstream(Section upstream) {
    return new Login(
        upstream.get(UPSTREAM_URL),
        upstream.orNull(UPSTREAM_USERNAME),
        upstream.orNull(UPSTREAM_PASSWORD));
  }

  private static TargetSpec target(Section target) {
    if (target.get(WORK_SCHEMA).getBytes(UTF_8).length > 63) {
      throw target.error(
          WORK_SCHEMA, "is longer than the 63 bytes that the database keeps of a name; shorten it");
    }
    return new TargetSpec(
        new Login(target.get(URL), target.orNull(USERNAME), target.orNull(PASSWORD)),
        target.get(WORK_SCHEMA),
        target.get(RETRY_FOR),
        target.list(SESSION),
        target.list(INIT_SQL),
        target.list(PRE_SQL),
        target.list(POST_SQL),
        target
            .find("gpfdist")
            .map(node -> gpfdist(target.section(node, "target.gpfdist")))
            .orElse(null));
  }

  private static GpfdistSpec gpfdist(Section gpfdist) {
    return new GpfdistSpec(
        gpfdist.get(GPFDIST_BIND), gpfdist.orNull(GPFDIST_HOST), gpfdist.get(GPFDIST_PORTS));
  }

  private static GpfdistSpec.Ports ports(ConfigNode node) {
    Matcher range = Pattern.compile("(\\d{1,5})(?: *- *(\\d{1,5}))?").matcher(node.text().strip());
    if (range.matches()) {
      int first = Integer.parseInt(range.group(1));
      int last = range.group(2) == null ? first : Integer.parseInt(range.group(2));
      if (first <= last && last <= 0xFFFF && (first > 0 || last == 0)) {
        return new GpfdistSpec.Ports(first, last);
      }
    }
    throw node.isNot("a port, a range such as 8080-8089, or 0 for any that is free");
  }

  private static List<TableSpec> tables(Section job, SourceSpec source) {
    ConfigNode entries = job.need("tables");
    List<TableSpec> tables = new ArrayList<>();
    Map<String, TableSpec> byName = new HashMap<>();
    SetupErrors wrong = new SetupErrors();
    for (ConfigNode entry : entries.items()) {
      if (entry instanceof ConfigNode.Scalar) {
        wrong.add(entry.error("must be a map of settings; write - name: TABLE"));
        continue;
      }
      TableSpec table =
          wrong.read(() -> TableSection.read(job.section(entry, "tables"), source)).orElse(null);
      if (table != null) {
        tables.add(table);
        TableSpec earlier = byName.put(table.name(), table);
        if (earlier != null && !(earlier.mayShare() && table.mayShare())) {
          wrong.add(entry.error(TableSpec.namedTwice(table.name())));
        }
      }
    }
    wrong.throwIfAny();
    if (tables.isEmpty()) {
      throw entries.error("is an empty list; give at least one table");
    }
    return List.copyOf(tables);
  }
}
