package dev.plumline.job;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PackageOrderTest {
  private static final List<String> ORDER =
      Stream.of(
              "config",
              "jobfile.syntax",
              "db",
              "value",
              "value.number",
              "value.text",
              "value.time",
              "value.binary",
              "value.nested",
              "schema",
              "flink",
              "change",
              "message",
              "format",
              "format.text",
              "format.json",
              "format.csv",
              "format.cdc",
              "format.debezium",
              "format.canal",
              "format.maxwell",
              "format.ogg",
              "decode",
              "source",
              "source.file",
              "source.kafka",
              "source.jdbc",
              "fold",
              "export",
              "ledger",
              "stage",
              "merge.sql",
              "merge",
              "commit",
              "jobfile.sections",
              "jobfile.datax",
              "jobfile",
              "job",
              "console",
              "local",
              "cli")
          .map(name -> "dev.plumline." + name)
          .toList();
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.plumline");

  @Test
  void everyPackageImportsOnlyThoseBeforeIt() {
    assertThat(PRODUCT).allMatch(type -> ORDER.contains(type.getPackageName()));
    for (int i = 0; i < ORDER.size() - 1; i++) {
      noClasses()
          .that()
          .resideInAPackage(ORDER.get(i))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(ORDER.subList(i + 1, ORDER.size()).toArray(String[]::new))
          .check(PRODUCT);
    }
  }

  @Test
  void foldValuesAndSqlTextKnowNothingOfFlinkOrConnections() {
    noClasses()
        .that()
        .resideInAPackage("dev.plumline.value")
        .or()
        .haveNameMatching(".*\\.(Fold|MergeSql|StagingSql)")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache.flink..", "java.sql..")
        .check(PRODUCT);
  }
}
