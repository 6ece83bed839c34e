<?xml version="1.0" ?>
<!DOCTYPE coverage SYSTEM "http://cobertura.sourceforge.net/xml/coverage-04.dtd">
<coverage lines-valid="13" lines-covered="8" line-rate="0.6153" branches-valid="4" branches-covered="2" branch-rate="0.5" timestamp="1798187886102" complexity="0" version="0.1">
  <sources>
    <source>/ci/shop</source>
  </sources>
  <packages>
    <package name="main" line-rate="0.6153" branch-rate="0.5">
      <classes>
        <class name="cart.js" filename="src/cart.js" line-rate="0.6153" branch-rate="0.5">
          <methods>
            <method name="(anonymous_0)" hits="1" signature="()V">
              <lines>
                <line number="2" hits="1"/>
              </lines>
            </method>
            <method name="(anonymous_1)" hits="0" signature="()V">
              <lines>
                <line number="3" hits="0"/>
              </lines>
            </method>
            <method name="total" hits="1" signature="()V">
              <lines>
                <line number="5" hits="1"/>
              </lines>
            </method>
            <method name="(anonymous_3)" hits="2" signature="()V">
              <lines>
                <line number="9" hits="2"/>
              </lines>
            </method>
            <method name="(anonymous_4)" hits="0" signature="()V">
              <lines>
                <line number="12" hits="0"/>
              </lines>
            </method>
            <method name="(anonymous_5)" hits="1" signature="()V">
              <lines>
                <line number="19" hits="1"/>
              </lines>
            </method>
            <method name="(anonymous_6)" hits="0" signature="()V">
              <lines>
                <line number="23" hits="0"/>
              </lines>
            </method>
            <method name="(anonymous_7)" hits="0" signature="()V">
              <lines>
                <line number="27" hits="0"/>
              </lines>
            </method>
            <method name="checkout" hits="1" signature="()V">
              <lines>
                <line number="30" hits="1"/>
              </lines>
            </method>
          </methods>
          <lines>
            <line number="2" hits="1" branch="false"/>
            <line number="3" hits="1" branch="false"/>
            <line number="6" hits="1" branch="true" condition-coverage="50% (1/2)"/>
            <line number="7" hits="0" branch="false"/>
            <line number="9" hits="2" branch="false"/>
            <line number="12" hits="1" branch="false"/>
            <line number="13" hits="0" branch="false"/>
            <line number="15" hits="0" branch="false"/>
            <line number="20" hits="1" branch="false"/>
            <line number="24" hits="0" branch="false"/>
            <line number="27" hits="0" branch="false"/>
            <line number="31" hits="1" branch="true" condition-coverage="50% (1/2)"/>
            <line number="34" hits="1" branch="false"/>
          </lines>
        </class>
      </classes>
    </package>
  </packages>
</coverage>
