<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.halfopen</groupId>
    <artifactId>halfopen-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>halfopen-oracle</artifactId>
  <description>Differential tests against Resilience4j</description>

  <dependencies>
    <dependency>
      <groupId>dev.halfopen</groupId>
      <artifactId>halfopen</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.github.resilience4j</groupId>
      <artifactId>resilience4j-circuitbreaker</artifactId>
      <version>${resilience4j.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
