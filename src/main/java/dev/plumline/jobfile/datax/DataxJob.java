package dev.plumline.jobfile.datax;

import static java.util.stream.Collectors.joining;

import dev.plumline.config.Variables;
import dev.plumline.jobfile.sections.JobSection;
import dev.plumline.jobfile.sections.SourceSection;
import dev.plumline.jobfile.syntax.ConfigNode;
import dev.plumline.jobfile.syntax.Locations;
import dev.plumline.jobfile.syntax.SettingTypes;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Translates a job file of DataX, of its older cloud form, or of go-etl. The three share one shape,
 * and differ mostly in their plugins' parameters.
 */
public final class DataxJob {
  private static final Pattern UNBRACED = Pattern.compile("\\$(\\w+)");
  private static final List<String> WRITERS = List.of("postgresql", "gpdb", "adbpg", "postgres");
  private static final List<String> READERS =
      List.of(
          "txtfile",
          "csv",
          "postgresql",
          "postgres",
          "gpdb",
          "mysql",
          "drds",
          "sqlserver",
          "oracle",
          "gaussdb",
          "kingbasees",
          "rdbms");
  static final String TUNING = "it only tunes the other tool's engine";

  private final Translation translation;

  private DataxJob(Translation translation) {
    this.translation = translation;
  }

  public static boolean recognises(ConfigNode root) {
    Set<String> keys = root.entries().keySet();
    return !keys.contains("source") && (keys.contains("job") || keys.contains("configuration"));
  }

  public static Translation translate(ConfigNode file) {
    ConfigNode root = withVariables(file);
    Translation translation = new Translation(root.place());
    translation.put(JobSection.NAME, root, Locations.baseName(root.place().file()));
    Parameters top = new Parameters(root, translation);
    new DataxJob(translation).top(top);
    top.close();
    return translation;
  }

  /**
   * Fills in the {@code -p} variables, which leaves templates. A {@code $name} that is none of them
   * stays as it is, for it may be SQL.
   */
  private static ConfigNode withVariables(ConfigNode node) {
    ConfigNode.Site old = node.place();
    Variables rest = new Variables(Map.of(), old.variables().environment());
    var place = new ConfigNode.Site(old.file(), old.line(), old.setting(), rest);
    if (node instanceof ConfigNode.Mapping) {
      Map<String, ConfigNode> entries = new LinkedHashMap<>();
      node.entries().forEach((key, value) -> entries.put(key, withVariables(value)));
      return new ConfigNode.Mapping(place, entries);
    }
    if (node instanceof ConfigNode.Sequence) {
      return new ConfigNode.Sequence(
          place, node.items().stream().map(DataxJob::withVariables).toList());
    }
    Map<String, String> given = old.variables().given();
    Matcher names = UNBRACED.matcher(node.written());
    String braced = names.replaceAll(name -> given.containsKey(name.group(1)) ? "\\${$1}" : "$0");
    return new ConfigNode.Scalar(
        place, Translation.template(node, braced).template(), node.isNull());
  }

  private void top(Parameters top) {
    top.copy("traceId", JobSection.TRACE_ID);
    top.find("type").ifPresent(type -> SettingTypes.oneOf(type, Map.of("job", true)));
    top.verbatim("version");
    top.within("core", DataxJob::core);
    top.within(
        "common",
        common ->
            common.within("column", column -> column.copy("timeZone", SourceSection.TIME_ZONE)));
    if (top.node().entries().containsKey("job")) {
      top.read(top.need("job"), this::job);
    } else {
      top.read(top.need("configuration"), this::cloud);
    }
  }

  private void cloud(Parameters cloud) {
    cloud.within("setting", this::setting);
    transfer(cloud);
  }

  private void job(Parameters job) {
    job.within("setting", this::setting);
    job.withoutEffect("it only describes the job", "jobInfo");
    job.refuse("put the work in the writer's preSql or postSql", "preHandler", "postHandler");
    List<ConfigNode> content = job.need("content").items();
    if (content.size() > 1) {
      throw Parameters.cannotHonour(
          content.get(1), "give each reader and writer a job file of their own");
    }
    job.read(content.get(0), this::transfer);
  }

  private static void core(Parameters core) {
    core.withoutEffect(TUNING, "container");
    core.within("transport", DataxJob::transport);
  }

  private static void transport(Parameters transport) {
    transport.withoutEffect(TUNING, "exchanger");
    transport.within(
        "channel",
        channel -> {
          channel.withoutEffect(TUNING, "class", "capacity", "byteCapacity", "flowControlInterval");
          channel.within("speed", DataxJob::refuseThrottle);
        });
  }

  private void speed(Parameters speed) {
    refuseThrottle(speed);
    ConfigNode channels = speed.find("channel", "concurrent").orElse(null);
    if (channels != null) {
      ConfigNode count =
          Translation.literal(channels, SettingTypes.atLeast(1).apply(channels).toString());
      translation.putMap(JobSection.FLINK, channels, Map.of("parallelism.default", count));
    }
  }

  private void setting(Parameters setting) {
    setting.within("speed", this::speed);
    setting.within("errorLimit", DataxJob::errorLimit);
    setting.withoutEffect(TUNING, "pool");
    setting.withoutEffect(
        "a lost connection is retried for target.retry-for, and a bad row is rejected", "retry");
    setting.refuse("use plumline check for a dry run", "dryRun");
    setting.refuse("give the password itself, best as ${NAME} from the environment", "keyVersion");
  }

  private static void errorLimit(Parameters limit) {
    limit.copy("record", JobSection.ERROR_LIMIT);
    if (limit.find("record").isPresent()) {
      limit.withoutEffect("record wins over it", "percentage");
    } else {
      limit.copy("percentage", JobSection.ERROR_FRACTION);
    }
  }

  private static void refuseThrottle(Parameters speed) {
    String advice =
        "Plumline does not throttle, so remove it, and lower channel to lighten the load";
    speed.refuse(advice, "byte", "record", "throttle");
    if (speed.find("throttle").isPresent()) {
      speed.withoutEffect("throttle is off", "mbps");
    } else {
      speed.refuse(advice, "mbps");
    }
  }

  private void transfer(Parameters content) {
    content.refuse(
        "compute the columns in the reader's query, or with set in a Plumline job file",
        "transformer");
    Parameters writer = content.open(content.need("writer"));
    String plugin = plugin(writer, "writer", WRITERS);
    Parameters parameters = writer.open(writer.need("parameter"));
    DataxColumns columns = new DataxWriter(parameters, translation).translate(plugin);
    content.read(content.need("reader"), reader -> reader(reader, columns));
    columns.finish();
    parameters.close();
    writer.close();
  }

  private void reader(Parameters reader, DataxColumns columns) {
    String plugin = plugin(reader, "reader", READERS);
    Parameters parameters = reader.open(reader.need("parameter"));
    switch (plugin) {
      case "txtfile" -> new DataxFileReader(parameters, translation, columns).txtfile();
      case "csv" -> new DataxFileReader(parameters, translation, columns).csv();
      default -> new DataxDatabaseReader(parameters, translation, columns).translate(plugin);
    }
    parameters.close();
  }

  /** The plugin's name without its role, which is how the cloud form writes it. */
  private static String plugin(Parameters side, String role, List<String> supported) {
    ConfigNode name = side.find("name", "plugin").orElseGet(() -> side.need("name"));
    String plugin = name.text().toLowerCase(Locale.ROOT).replaceFirst(role + "$", "");
    if (!supported.contains(plugin)) {
      String names = supported.stream().map(known -> known + role).collect(joining(", "));
      throw name.isNot("a " + role + " that Plumline can stand in for; those are " + names);
    }
    return plugin;
  }
}
