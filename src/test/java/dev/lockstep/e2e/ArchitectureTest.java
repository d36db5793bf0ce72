package dev.lockstep.e2e;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.library.Architectures;
import dev.lockstep.jobs.Main;
import dev.lockstep.table.internal.storage.Storage;
import java.util.List;
import org.apache.flink.api.common.functions.RichFunction;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.junit.jupiter.api.Test;

/** Which module may use which. */
class ArchitectureTest {
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(
              location -> !location.contains("-tests.jar") && !location.contains("/test-classes/"))
          .importPackages("dev.lockstep");

  @Test
  void modulesUseOnlyThoseBelowThem() {
    Architectures.layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .layer("table")
        .definedBy("dev.lockstep.table..")
        .layer("lock")
        .definedBy("dev.lockstep.lock..")
        .layer("committer")
        .definedBy("dev.lockstep.committer..")
        .layer("compaction")
        .definedBy("dev.lockstep.compaction..")
        .layer("mirror")
        .definedBy("dev.lockstep.mirror..")
        .layer("sql")
        .definedBy("dev.lockstep.sql..")
        .layer("sink")
        .definedBy("dev.lockstep.sink..")
        .layer("source")
        .definedBy("dev.lockstep.source..")
        .layer("postgres")
        .definedBy("dev.lockstep.postgres..")
        .layer("mysql")
        .definedBy("dev.lockstep.mysql..")
        .layer("kafka")
        .definedBy("dev.lockstep.kafka..")
        .layer("jobs")
        .definedBy(resideInAPackage("dev.lockstep.jobs..").and(not(equivalentTo(Main.class))))
        .layer("server")
        .definedBy("dev.lockstep.server..")
        .layer("cli")
        .definedBy(resideInAPackage("dev.lockstep.cli..").or(equivalentTo(Main.class)))
        .whereLayer("table")
        .mayNotAccessAnyLayer()
        .whereLayer("lock")
        .mayNotAccessAnyLayer()
        .whereLayer("committer")
        .mayOnlyAccessLayers("table", "lock")
        .whereLayer("compaction")
        .mayOnlyAccessLayers("table", "committer")
        .whereLayer("mirror")
        .mayOnlyAccessLayers("table", "committer", "compaction")
        .whereLayer("sql")
        .mayOnlyAccessLayers("table", "committer")
        .whereLayer("sink")
        .mayOnlyAccessLayers("table", "committer", "compaction", "mirror")
        .whereLayer("source")
        .mayOnlyAccessLayers("table", "committer", "sql", "sink")
        .whereLayer("postgres")
        .mayOnlyAccessLayers("table", "source")
        .whereLayer("mysql")
        .mayOnlyAccessLayers("table", "source")
        .whereLayer("kafka")
        .mayOnlyAccessLayers("table", "source")
        .whereLayer("jobs")
        .mayOnlyAccessLayers("table", "lock", "committer", "compaction", "mirror", "sink", "source")
        .whereLayer("server")
        .mayOnlyAccessLayers("table", "committer", "compaction", "mirror", "sql", "source")
        .whereLayer("cli")
        .mayNotBeAccessedByAnyLayer()
        .ensureAllClassesAreContainedInArchitecture()
        .check(PRODUCT);
  }

  @Test
  void noPackagesFormACycle() {
    slices().matching("dev.lockstep.(*).internal.(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void theStateMachineKnowsNeitherJdbcNorStorage() {
    noClasses()
        .that()
        .resideInAPackage("dev.lockstep.source.internal.load")
        .should()
        .dependOnClassesThat(
            resideInAnyPackage(
                    "java.sql..",
                    "java.nio.file..",
                    "dev.lockstep.committer..",
                    "dev.lockstep.source.internal.jdbc..")
                .or(assignableTo(Storage.class)))
        .check(PRODUCT);
  }

  @Test
  void onlyTheSinkTheFlinkSourceAndTheJobsKnowFlinksRuntime() {
    noClasses()
        .that()
        .resideOutsideOfPackages(
            "dev.lockstep.sink..", "dev.lockstep.source.internal.flink", "dev.lockstep.jobs..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "org.apache.flink.runtime..",
            "org.apache.flink.streaming..",
            "org.apache.flink.api.connector..")
        .check(PRODUCT);
  }

  @Test
  void onlyStorageOnHdfsNeedsHadoopAndOnlyIcebergsManifestsAvro() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.lockstep.table.internal.storage.hdfs")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.hadoop..")
        .check(PRODUCT);
    noClasses()
        .that()
        .doNotHaveFullyQualifiedName("dev.lockstep.mirror.internal.iceberg.Relocation")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.avro..")
        .check(PRODUCT);
  }

  /** Flink shuts down a task manager when a failed task cannot be closed. */
  @Test
  void nothingThatATaskClosesDeclaresAFailure() {
    List<Class<?>> inTasks =
        List.of(
            SourceReader.class,
            SinkWriter.class,
            org.apache.flink.api.connector.sink2.Committer.class,
            StreamOperator.class,
            RichFunction.class);
    assertThat(
            PRODUCT.stream()
                .filter(type -> inTasks.stream().anyMatch(type::isAssignableTo))
                .flatMap(type -> type.tryGetMethod("close").stream()))
        .hasSizeGreaterThan(5)
        .allSatisfy(close -> assertThat(close.getExceptionTypes()).as("%s", close).isEmpty());
  }
}
