package dev.plumline.fold;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.decode.Decoding;
import dev.plumline.schema.Plan;
import dev.plumline.testing.Job;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An enum in {@code order-by} whose labels change. */
class EnumOrderTest {
  @RegisterExtension final Job job = new Job();
  @AutoClose final Folding folding = new Folding();

  private Plan plan(String labels, String columns, String entry) {
    return Decoding.plan(
        job.db,
        "CREATE TYPE step AS ENUM ('%s'); CREATE TABLE t (%s)"
            .formatted(labels.replace(" ", "', '"), columns),
        Decoding.KAFKA + ", format: json",
        "name: t, unknown-fields: ignore, " + entry);
  }

  private Plan plan(String labels) {
    return plan(labels, "id int PRIMARY KEY, s step", "order-by: s");
  }

  private static String record(int id, String label) {
    return "{'id':%d,'s':'%s'}".formatted(id, label);
  }

  @Test
  void labelsAddedBeforeOthersShiftNothingAcrossRestores() throws Exception {
    folding
        .start(plan("new paid sent"))
        .feed(0, record(1, "sent"), record(2, "sent"), record(3, "paid"))
        .start(plan("draft quoted new paid sent"))
        .feed(0, record(1, "paid"))
        .start(plan("draft quoted new paid packed sent"))
        .feed(0, record(1, "packed"), record(2, "packed"), record(3, "packed"));

    assertThat(folding.rows()).containsExactly("1|sent", "2|sent", "3|packed");
    assertThat(folding.warnings).isEmpty();
  }

  @Test
  void labelThatWasNewerThanTheRunIsWarnedOfAndGetsItsPlaceAtARestore() throws Exception {
    folding.start(plan("new paid")).feed(0, record(1, "sent"), record(1, "paid"));
    assertThat(folding.rows()).containsExactly("1|sent");
    assertThat(folding.warnings).singleElement().asString().contains("sent", "restart");

    folding.start(plan("new paid sent done")).feed(0, record(1, "done"));

    assertThat(folding.rows()).containsExactly("1|done");
  }

  @Test
  void renamedLabelKeepsItsPlace() throws Exception {
    folding
        .start(plan("new paid sent"))
        .feed(0, record(1, "paid"), record(2, "paid"))
        .start(plan("draft new settled sent"))
        .feed(0, record(1, "new"), record(2, "settled"));

    assertThat(folding.rows()).containsExactly("1|paid", "2|settled");
  }

  @ParameterizedTest
  @CsvSource({
    "timestamptz, 2024-01-01 00:00Z",
    "timestamp, 2024-01-01 00:00",
    "date, 2024-01-01",
    "time, 10:00",
    "timetz, 10:00+02",
    "bigint, 0",
    "bigint, 1234567",
    "numeric, -12.345",
    "numeric, -1e-90",
    "numeric, 1e90",
    "numeric, NaN",
    "float8, 0.5",
    "boolean, true",
    "text, é",
    "uuid, 00000000-0000-0000-0000-000000000000",
    "step, paid",
    ", 12.5",
    ", words"
  })
  void enumBreaksTiesOfAnotherFieldAcrossARestore(String type, String value) throws Exception {
    String columns = "id int PRIMARY KEY, s step" + (type == null ? "" : ", v " + type);
    String entry = "columns: [id, s], order-by: [v, s]";
    String record = "{'id':%d,'s':'%s','v':'" + value + "'}";
    folding
        .start(plan("new paid", columns, entry))
        .feed(0, record.formatted(1, "paid"), record.formatted(2, "new"))
        .start(plan("a b new paid", columns, entry))
        .feed(0, record.formatted(1, "new"), record.formatted(2, "paid"));

    assertThat(folding.rows()).containsExactly("1|paid", "2|paid");
    assertThat(folding.warnings).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"'v inet, s step', ::1, new", "'v int, s step[]', 1, {new}"})
  void shiftThatCannotBeFollowedIsWarnedOf(String columns, String v, String s) throws Exception {
    String all = "id int PRIMARY KEY, " + columns;
    folding
        .start(plan("new", all, "order-by: [v, s]"))
        .feed(0, "{'id':1,'v':'%s','s':'%s'}".formatted(v, s))
        .start(plan("new paid", all, "order-by: [v, s]"))
        .feed(0);
    assertThat(folding.warnings).isEmpty();

    folding.start(plan("draft new paid", all, "order-by: [v, s]")).feed(0);

    assertThat(folding.warnings).singleElement().asString().contains("public.t", "order-by");
  }

  @Test
  void keyOfAnEnumTypeGoesByItsLabel() throws Exception {
    String columns = "v int, s step";
    folding
        .start(plan("new paid", columns, "key: s, order-by: v"))
        .feed(0, "{'s':'new','v':5}")
        .start(plan("draft new paid", columns, "key: s, order-by: v"))
        .feed(0, "{'s':'new','v':1}", "{'s':'draft','v':1}");

    assertThat(folding.rows()).containsExactlyInAnyOrder("5|new", "1|draft");
  }

  @Test
  void boundedRunRejectsOnlyTheRecordWhoseLabelDoesNotExist() throws Exception {
    job.db.execute("CREATE TYPE step AS ENUM ('new'); CREATE TABLE t (id int PRIMARY KEY, s step)");

    job.define(Job.FILES + "tables: [{name: t, order-by: s}]")
        .feed(record(1, "nwe"), record(1, "new"))
        .run();

    assertThat(job.db.rows("SELECT * FROM t")).containsExactly("1|new");
    assertThat(job.db.rows("SELECT reason FROM plumline.rejects"))
        .singleElement()
        .asString()
        .contains("nwe");
  }

  @Test
  void format1IsTakenToHaveHadTheLabelsOfTheFirstRestore() throws Exception {
    String stored =
        """
        {"format": 1, "content": {"generations": [{"public.t": [{"name": "id", "type": "int4"}, {"name": "s", "type": "step"}]}]}}""";

    Plan plan = plan("new paid");
    Layouts first =
        Layouts.restored(List.of(Layouts.FORMAT.fromBytes(stored.getBytes(UTF_8))), plan);
    Layouts second = Layouts.restored(List.of(first), plan("draft new paid"));

    assertThat(first.number(plan, plan.feeds().get(0)))
        .as("so that labels kept by name get their places")
        .isNotZero();
    assertThat(second.of("public.t").get(0).labels()).startsWith(List.of("new", "paid"));
  }
}
