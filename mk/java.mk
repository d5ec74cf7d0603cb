# CASES  a regular expression that selects the cases of `make bench-java`, such as count/healthy

.PHONY: java-native java-jar test-java soak-java lint-java format-java bench-java
.PHONY: dist-files-java dist-java

JAVA_MVN := mvn --batch-mode --quiet -Dstyle.color=never --file bindings/java/pom.xml
JAVA_RELEASE := $(shell scripts/print-version)
JAVA_BUILT := bindings/java/halfopen/target/halfopen-$(JAVA_RELEASE)
JAVA_INTEGRATIONS := $(foreach name,okhttp micrometer,bindings/java/$(name)/target/halfopen-$(name)-$(JAVA_RELEASE))
JAVA_FORMATTER_VERSION := 2.0.0
JAVA_FORMATTER := target/java/google-java-format-$(JAVA_FORMATTER_VERSION)-all-deps.jar
JAVA_SOURCES = $(shell find bindings/java ffi-tests -name '*.java' -not -path '*/target/*')

# The resource path that NativeLibrary.java loads.
ifeq ($(shell uname -s),Darwin)
JAVA_NATIVE := target/java/native/macosx-$(subst arm64,aarch64,$(shell uname -m))/libhalfopen.dylib
else
JAVA_NATIVE := target/java/native/linux-$(shell uname -m)/libhalfopen.so
endif

java-native: $(JAVA_NATIVE)
$(JAVA_NATIVE): target/lib/portable.stamp
	mkdir -p $(@D)
	cp -L target/lib/$(@F) $@

java-jar: $(JAVA_BUILT).jar
$(JAVA_BUILT).jar: $(JAVA_NATIVE) bindings/java/pom.xml bindings/java/halfopen/pom.xml \
		$(shell find bindings/java/halfopen/src/main/java)
	$(JAVA_MVN) --projects halfopen --also-make package -Dmaven.test.skip
	touch $@

dist-files: dist-files-java
dist-files-java: java-native
	$(JAVA_MVN) --projects okhttp,micrometer --also-make package -Dmaven.test.skip
	rm -rf target/dist-files/java
	mkdir -p target/dist-files/java
	cp $(foreach artifact,$(JAVA_BUILT) $(JAVA_INTEGRATIONS),$(artifact).jar $(artifact).pom) target/dist-files/java
	cp docs/java.md target/dist-files/java/README.md

dist-java: dist-files-java
	scripts/archive target/dist-files/java

test: test-java
test-java: java-native
	$(JAVA_MVN) package
	ffi-tests/run java $(SCENARIOS)
	ffi-tests/install/java

soak: soak-java
soak-java: java-native
	$(JAVA_MVN) test

# Maven runs -Xlint:all and Error Prone on its modules. The last command covers the other sources.
# --quiet would hide the warnings that -Werror turns into a failure.
lint: lint-java
lint-java: $(JAVA_FORMATTER)
	@java -jar $< --dry-run --set-exit-if-changed $(JAVA_SOURCES)
	$(JAVA_MVN:--quiet=-Dorg.slf4j.simpleLogger.defaultLogLevel=warn) --activate-profiles lint test-compile
	javac -Xlint:all -Werror -cp bindings/java/halfopen/target/lint/classes -d target/java/lint \
		$(filter ffi-tests/%,$(JAVA_SOURCES))

format: format-java
format-java: $(JAVA_FORMATTER)
	@java -jar $< --replace $(JAVA_SOURCES)

$(JAVA_FORMATTER):
	$(JAVA_MVN) --non-recursive dependency:copy -DoutputDirectory=$(abspath $(@D)) \
		-Dartifact=com.google.googlejavaformat:google-java-format:$(JAVA_FORMATTER_VERSION):jar:all-deps

# JMH uses sun.misc.Unsafe, for which every fork would otherwise print a warning.
bench: bench-java
bench-java: java-native
	$(JAVA_MVN) --projects bench --also-make package -Dmaven.test.skip
	mkdir -p target/bench
	java --sun-misc-unsafe-memory-access=allow --enable-native-access=ALL-UNNAMED \
		-cp "bindings/java/bench/target/classes:$$(cat bindings/java/bench/target/classpath)" \
		dev.halfopen.bench.Main target/bench/java.csv '$(CASES)'
