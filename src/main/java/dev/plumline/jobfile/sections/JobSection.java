package dev.plumline.jobfile.sections;

import static dev.plumline.jobfile.sections.Options.BATCH_BYTES;
import static dev.plumline.jobfile.sections.Options.BATCH_SIZE;
import static dev.plumline.jobfile.sections.Options.BATCH_TIMEOUT;
import static dev.plumline.jobfile.sections.Options.ERROR_FRACTION;
import static dev.plumline.jobfile.sections.Options.ERROR_LIMIT;
import static dev.plumline.jobfile.sections.Options.ERROR_WAIT;
import static dev.plumline.jobfile.sections.Options.FLINK;
import static dev.plumline.jobfile.sections.Options.INIT_SQL;
import static dev.plumline.jobfile.sections.Options.NAME;
import static dev.plumline.jobfile.sections.Options.PASSWORD;
import static dev.plumline.jobfile.sections.Options.POST_SQL;
import static dev.plumline.jobfile.sections.Options.PRE_SQL;
import static dev.plumline.jobfile.sections.Options.RETRY_FOR;
import static dev.plumline.jobfile.sections.Options.SESSION;
import static dev.plumline.jobfile.sections.Options.TRACE_ID;
import static dev.plumline.jobfile.sections.Options.TTL;
import static dev.plumline.jobfile.sections.Options.URL;
import static dev.plumline.jobfile.sections.Options.USERNAME;
import static dev.plumline.jobfile.sections.Options.WORK_SCHEMA;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.config.JobSpec;
import dev.plumline.config.Login;
import dev.plumline.config.SourceSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.config.TargetSpec;
import dev.plumline.jobfile.syntax.ConfigNode;
import dev.plumline.jobfile.syntax.Locations;
import dev.plumline.jobfile.syntax.Section;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads the top of a job file into the job. */
public final class JobSection {
  private JobSection() {}

  public static JobSpec read(ConfigNode root) {
    Section job = Section.root(root, Options.all());
    SourceSpec source = SourceSection.read(job.section(job.need("source"), "source"));
    Section batch = job.section("batch");
    Section errors = job.section("errors");
    return new JobSpec(
        name(job),
        source,
        target(job.section(job.need("target"), "target")),
        new JobSpec.Batch(batch.get(BATCH_SIZE), batch.get(BATCH_BYTES), batch.get(BATCH_TIMEOUT)),
        job.section("state").get(TTL).orElse(null),
        new JobSpec.ErrorLimit(
            errors.find(ERROR_LIMIT).orElse(null),
            errors.find(ERROR_FRACTION).orElse(null),
            errors.get(ERROR_WAIT)),
        job.map(FLINK),
        tables(job, source),
        job.find(TRACE_ID).orElse(null));
  }

  private static String name(Section job) {
    String name = job.find(NAME).orElse(Locations.baseName(job.node().place().file()));
    if (!name.matches("(?!\\.\\.?$)[^/\\\\\\p{Cntrl}]{1,200}")) {
      throw job.error(
          NAME,
          "\""
              + name
              + "\" cannot name the job's state directory; choose up to 200 characters, with no slash");
    }
    return name;
  }

  private static TargetSpec target(Section target) {
    if (target.get(WORK_SCHEMA).getBytes(UTF_8).length > 63) {
      throw target.error(
          WORK_SCHEMA, "is longer than the 63 bytes that the database keeps of a name; shorten it");
    }
    return new TargetSpec(
        new Login(
            target.get(URL),
            target.find(USERNAME).orElse(null),
            target.find(PASSWORD).orElse(null)),
        target.get(WORK_SCHEMA),
        target.get(RETRY_FOR),
        target.list(SESSION),
        target.list(INIT_SQL),
        target.list(PRE_SQL),
        target.list(POST_SQL));
  }

  private static List<TableSpec> tables(Section job, SourceSpec source) {
    ConfigNode entries = job.need("tables");
    Map<String, TableSpec> tables = new LinkedHashMap<>();
    for (ConfigNode entry : entries.items()) {
      if (entry instanceof ConfigNode.Scalar) {
        throw entry.error("must be a map of settings; write - name: TABLE");
      }
      TableSpec table = TableSection.read(job.section(entry, "tables"), source);
      if (tables.put(table.name(), table) != null) {
        throw entry.error("the table " + table.name() + " is named twice; keep one entry");
      }
    }
    if (tables.isEmpty()) {
      throw entries.error("is an empty list; give at least one table");
    }
    return List.copyOf(tables.values());
  }
}
