"""Everyday words of health pages that can stand for each other. Model-written."""

_GROUPS = """
doctor physician clinician
doctors physicians clinicians
medicine medication drug
medicines medications drugs
illness disease condition
illnesses diseases conditions
treatment therapy
treatments therapies
study trial
studies trials
researchers scientists investigators
people individuals persons
results findings outcomes
risk danger
risks dangers
benefit advantage
benefits advantages
reduce lower decrease
reduces lowers decreases
show demonstrate indicate
shows demonstrates indicates
showed demonstrated indicated
help aid
helps aids
important essential
common frequent
often frequently
usually typically normally
quickly rapidly
large big
also additionally
said stated
need require
begin start
الطبيب الدكتور
طبيب دكتور
الدواء العقار
الأدوية العقاقير
أدوية عقاقير
المرض الداء
مرض داء
العلاج المعالجة
علاج معالجة
الأعراض العلامات
أعراض علامات
الألم الوجع
ألم وجع
آلام أوجاع
الطعام الغذاء
الأطعمة الأغذية
المستشفى المشفى
الجسم البدن
الأشخاص الأفراد الناس
الباحثون العلماء
الدراسات الأبحاث البحوث
المخاطر الأخطار
فوائد منافع
يجب ينبغي
يقلل يخفض
تقليل خفض
يساعد يسهم يساهم
تساعد تسهم تساهم
مهم هام
شائع منتشر
شديد حاد
أيضا كذلك
غالبا عادة
استخدام استعمال
طريقة وسيلة
قال ذكر
أوضح بيّن
أظهرت بينت
عام سنة
خلال أثناء
"""

SYNONYMS = [line.split() for line in _GROUPS.strip().splitlines()]
