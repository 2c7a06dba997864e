package dev.plumline.job;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.plumline.db.Database;
import dev.plumline.db.Session;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.junit.jupiter.api.Test;

class PackageOrderTest {
  /** A star stands for subpackages, which may use each other in any one direction. */
  private static final List<String> ORDER =
      Stream.of(
              "config",
              "jobfile.syntax",
              "db",
              "value",
              "value.*",
              "schema.types",
              "schema",
              "upstream",
              "flink",
              "change",
              "message",
              "format",
              "format.*",
              "decode",
              "source",
              "source.*",
              "fold",
              "export",
              "ledger",
              "stage",
              "merge.sql",
              "merge",
              "evolve",
              "follow",
              "commit",
              "jobfile.sections",
              "jobfile.datax",
              "jobfile",
              "verify",
              "retry",
              "console",
              "job",
              "local",
              "cli")
          .map(name -> "dev.plumline." + name)
          .toList();

  /** Marked internal, but only helpers, or what the public API gives. */
  private static final Set<String> UTILITIES =
      Set.of(
          "BytePrimitiveArraySerializer",
          "ExceptionUtils",
          "GlobalConfiguration",
          "LongSerializer",
          "SimpleCounter",
          "StreamGraph",
          "Transformation");

  /** What the base class of operators hands to each of them. */
  private static final Set<String> OPERATOR_API =
      Set.of(
          "CloseableRegistry",
          "StateInitializationContext",
          "StateSnapshotContext",
          "StreamRecord",
          "StreamTask",
          "StreamingRuntimeContext");

  /** What one class needs in a hook that it overrides, or to be understood by Flink. */
  private static final Map<String, String> EXCEPTIONS =
      Map.of(
          "CommitOperator", "CheckpointOptions|CheckpointStreamFactory",
          "FoldOperator", "TaskManagerRuntimeInfo",
          "JobFailure", "ThrowableAnnotation|ThrowableType",
          "TopicState", "Kafka(PartitionSplit|SourceEnumState)(Serializer)?",
          "WriteOperator",
              "EndOfDataStatus|Environment|IOManager|IndexedInputGate|OperatorStateCheckpointOutputStream|StatePartitionStreamProvider");

  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.plumline");

  @Test
  void everyPackageImportsOnlyThoseBeforeIt() {
    classes().should().resideInAnyPackage(ORDER.toArray(String[]::new)).check(PRODUCT);
    slices().matching("dev.plumline.(**)").should().beFreeOfCycles().check(PRODUCT);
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
  void everyPackageSaysWhatItIsFor() {
    assertThat(PRODUCT.stream().map(JavaClass::getPackageName).distinct())
        .allSatisfy(
            name ->
                assertThat(Path.of("src/main/java", name.replace('.', '/'), "package-info.java"))
                    .content()
                    .startsWith("/**"));
  }

  @Test
  void noTwoTopLevelClassesShareAName() {
    assertThat(
            PRODUCT.stream()
                .filter(JavaClass::isTopLevelClass)
                .map(JavaClass::getSimpleName)
                .filter(name -> !name.equals("package-info")))
        .doesNotHaveDuplicates();
  }

  @Test
  void foldValuesAndSqlTextKnowNothingOfFlinkOrConnections() {
    noClasses()
        .that()
        .resideInAnyPackage("dev.plumline.value..", "dev.plumline.merge.sql")
        .or()
        .haveNameMatching(".*\\.(Fold|StagingSql)(\\$.*)?")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "org.apache.flink..", "dev.plumline.flink", "java.sql..", "org.postgresql..")
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(Session.class, Database.class)
        .check(PRODUCT);
  }

  @Test
  void flinksInternalsAreUsedInOnePackage() {
    assertThat(
            PRODUCT.stream()
                .filter(type -> !type.getPackageName().equals("dev.plumline.flink"))
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .filter(use -> isInternal(use.getTargetClass()))
                .filter(use -> !isExcepted(use))
                .map(Dependency::getDescription))
        .isEmpty();
  }

  private static boolean isInternal(JavaClass type) {
    return type.getName()
            .matches("org\\.apache\\.flink\\.(runtime|streaming\\.runtime|client)\\..*")
        || type.isAnnotatedWith("org.apache.flink.annotation.Internal");
  }

  private static boolean isExcepted(Dependency use) {
    JavaClass user = use.getOriginClass();
    while (user.getEnclosingClass().isPresent()) {
      user = user.getEnclosingClass().get();
    }
    String target = use.getTargetClass().getSimpleName();
    return UTILITIES.contains(target)
        || (user.isAssignableTo(AbstractStreamOperator.class) && OPERATOR_API.contains(target))
        || target.matches(EXCEPTIONS.getOrDefault(user.getSimpleName(), ""));
  }
}
